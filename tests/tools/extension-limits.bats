#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# max-extend on a site with accounting, a job_submit filter and PrivateData. It takes four minutes.
load ../cluster

COUNTS='for ((i = 1; i <= 400; i++)); do echo "item $i"; sleep 1; done'

setup_file() {
	ON=hub root /testbed/start-accounting
	ON=hub root sh -ec 'sacctmgr -i add qos two set MaxWall=2; sacctmgr -i add qos one set MaxWall=1
		sacctmgr -i add qos budget set GrpTRESRunMins=cpu=4
		sacctmgr -i modify user user1 set qos=normal,one,two,budget DefaultQOS=normal' >/dev/null
	ON=hub root tee /etc/slurm/job_submit.lua >/dev/null <<-'LUA'
		function slurm_job_submit() return slurm.SUCCESS end
		function slurm_job_modify(change, job, _, uid)
			if uid ~= 0 and job.name == "filtered" and change.time_limit == 2 then
				return slurm.ERROR
			end
			return slurm.SUCCESS
		end
	LUA
	on_all_hosts change_slurm 'sed -i /^AccountingStorage/d slurm.conf; printf "%s\n" JobSubmitPlugins=lua PrivateData=jobs \
		AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=hub AccountingStorageEnforce=associations,limits,qos,safe >>slurm.conf'
	root /testbed/wait-ready 2
	on_all_hosts set_site max-extend=1h
	eventually 'sbatch --test-only --qos=budget --wrap true'
	local options=(--time=1 --mem=10M --retry=1)
	started wall "${options[@]}" -w n1 --retry-timeout=time=x8 --qos=two "$COUNTS"
	started budget "${options[@]}" -w n1 -c4 --qos=budget "$COUNTS"
	started filtered "${options[@]}" -w n1 -J filtered "$COUNTS"
	started requeued "${options[@]}" -w n1 "$COUNTS"
	started steps "${options[@]}" -N2 "srun bash -c '${COUNTS/400/75}'"
	started hidden "${options[@]}" --time=2 -w n2 "$COUNTS"
}

teardown_file() { root sh -c 'scancel -u user1; scancel -u user2'; }

# first_attempt NAME: waits for it to end, and prints its evidence.
first_attempt() {
	job=$(<"$BATS_FILE_TMPDIR/$1")
	eventually "retryd why $job --json | grep TIMEOUT"
	user retryd why "$job" --json | jq -r '.attempts[0] | "\(.time_limit_s) \(.evidence | join(" "))"'
}

@test "a step on two nodes runs on with its job" {
	collect steps
	same "$(attempts "$job" '[.reason, .extended_s]')" '["OK",60]'
	AS=user2 submit --exclusive -w n2 --time=1 true
}

@test "a limit that was raised is no admin's, so a QOS still binds it after a requeue" {
	job=$(<"$BATS_FILE_TMPDIR/requeued")
	same "$(user squeue -h -j "$job" -o %l)" 2:00
	user scontrol requeuehold "$job"
	eventually "squeue -h -j $job -t pending | grep ."
	user sh -c "scontrol update job=$job qos=one; scontrol release $job" || true
	eventually "squeue -h -j $job -o %q,%r,%T | grep -E 'one,QOSMaxWall|^normal'"
	user scancel "$job"
}

@test "the site's filter is asked in the owner's name" {
	[[ $(first_attempt filtered) == "60 "*"no more time in place: the site"* ]]
}

@test "a budget of minutes holds" {
	[[ $(first_attempt budget) == "60 "*"QOS budget has too few minutes left"* ]]
}

@test "a QOS's MaxWall holds" {
	[[ $(first_attempt wall) == "120 "* ]]
}

@test "under PrivateData, the job in the way has no number" {
	[[ $(first_attempt hidden) == "120 "*"in place: another job was"* ]]
}
