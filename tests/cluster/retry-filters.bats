#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Retries on a site with a job_submit.lua.
load ../cluster

GROWS='echo "ran with $SLURM_MEM_PER_NODE"; /jobs/eat.bin 24'

setup_file() {
	root tee /etc/slurm/job_submit.lua >/dev/null <<-'LUA'
		function slurm_job_submit(job)
		  if job.name == "picky" and (not job.script or not job.comment) then return slurm.ERROR end
		  return slurm.SUCCESS
		end
		function slurm_job_modify(change, job, partitions, uid)
		  if job.name == "refused" then return slurm.ERROR end
		  if job.name == "told" and uid ~= 0 then
		    slurm.log_user("ask the help desk for more than 20M")
		    return slurm.ESLURM_ACCESS_DENIED
		  end
		  if job.name == "capped" and change.min_mem_per_node then change.min_mem_per_node = 35 end
		  if job.name == "undone" and change.min_mem_per_node then change.min_mem_per_node = 20 end
		  return slurm.SUCCESS
		end
	LUA
	change_slurm 'echo JobSubmitPlugins=lua >>slurm.conf'
	for name in refused told capped undone picky; do
		started "$name" -J "$name" --comment=lab --mem=20M --mem-guard --retry=1 "$GROWS"
	done
}

teardown_file() { restore_slurm; }

ended_with_no_second_attempt() {
	same "$(grep '^ran' <<<"$output" | xargs)" "ran with 20"
	same "$(attempts "$job" .retried)" false
	contains "$output" "$1"
	contains "$(user retryd why "$job" | xargs -d '\n' | tr -s ' ')" "$1"
	node_is_healthy
}

@test "a filter's refusal ends the job, and is not asked for again" {
	collect refused
	ended_with_no_second_attempt "the change (memory 20M -> 40M) was refused"
}

@test "the filter sees the owner, and the user sees the site's words" {
	collect told
	# 22.05 discards what a filter says about a change.
	words='ask the help desk for more than 20M'
	[[ $(user sinfo -V) != *' 22.05.'* ]] || words='Access/permission denied'
	ended_with_no_second_attempt "$words"
}

@test "a filter that caps the change binds, and why gives what Slurm has" {
	collect capped
	same "$(attempts "$job" '[.mem_mb, .action]')" '[20,"memory 20M -> 35M"] [35,null]'
}

@test "a filter that undoes the change ends the job" {
	collect undone
	ended_with_no_second_attempt "left the job as it was"
}

@test "a filter that wants a script and a comment stops no retry" {
	collect picky
	same "$(attempts "$job" .reason)" "OOM OK"
}

@test "a retry by hand that the filter refuses leaves the job's output where it was" {
	run_job -J refused --mem=20M --mem-guard "$GROWS"
	run -5 user retryd retry "$job"
	same "$(user sh -c "echo slurm-$job.out*")" "slurm-$job.out"
	contains "$(output_of "$job")" "ran with 20"
}

@test "after a refusal, sbatch --wait fails and afterok does not run" {
	run ! user sbatch --parsable --wait -J refused --mem=20M --mem-guard --retry --wrap "$GROWS"
	dependent=$(submit --dependency="afterok:$output" --kill-on-invalid-dep=yes true)
	wait_for_end "$dependent"
	same "$(slurm_state "$dependent")" CANCELLED
}
