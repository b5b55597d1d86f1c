#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Arrays that fail as a whole: what they learn, --fail-fast, and running them again.
load ../cluster

setup_file() {
	local options=(--mem=20M -o /dev/null -e %j.err)
	user sbatch --parsable "${options[@]}" --array=1-30 --retry=2 --retry-error=mem=x2 --wrap 'exit 3' >"$BATS_FILE_TMPDIR/hopeless"
	started_apart cured "${options[@]}" --array=1-20 --retry=2 --retry-error=mem=x2 '((RETRYD_ATTEMPT == 3))'
	user sh -c 'mkdir fast mended; printf "#!/bin/bash\n%s\n" "$0" >"fast/a job.sh"; printf "#!/bin/bash\n%s\n" "$1" >mended/job.sh' \
		'test -e go || { ((SLURM_ARRAY_TASK_ID > 1)) || { until test -e go; do sleep 1; done; exit; }; exit 1; }' \
		'python3 -c "import os; i = int(os.environ[\"SLURM_ARRAY_TASK_ID\"]); {}[\"abc\"[i]] if i < 3 else open(\"in/%d.csv\" % i)"'
	user sh -c 'cd fast; sbatch --parsable --mem=20M --array=1-50%2 --fail-fast=3 "a job.sh"' >"$BATS_FILE_TMPDIR/fast"
	user sh -c 'cd mended; sbatch --parsable --mem=50M --array=0-5 job.sh' >"$BATS_FILE_TMPDIR/mended"
}

ended() { job=$(<"$BATS_FILE_TMPDIR/$1") && wait_for_end "$job"; }

@test "errors that differ in a name are one group, with an example, and --all gives each task's" {
	ended mended
	run -0 user retryd why "$job"
	contains "$output" "(3 tasks): ${job}_[0-2]"$'\n'"    KeyError: 'NAME'"$'\n'"    As in ${job}_0: KeyError: 'a'"
	contains "$output" in/3.csv
	output_lacks in/5.csv
	contains "$(user retryd why "$job" --all)" in/5.csv
}

@test "a refusal is said once for all the tasks that it holds for" {
	ended mended
	for verb in retry next; do
		run -5 user retryd "$verb" "$job"
		same "$(grep -c "not retried by default" <<<"$output")" 1
		contains "$output" "${job}_[0-5]"
	done
}

@test "retry --all, or a script that has changed, reruns every failure as one array" {
	ended mended
	run -0 user retryd retry "$job" --all --dry-run
	same "$(grep -c sbatch <<<"$output")" 1
	contains "$output" "--array=0-5 job.sh"
	user sh -c 'printf "#!/bin/sh\ntrue\n" >mended/job.sh'
	run -0 user retryd retry "$job"
	same "$(grep -c sbatch <<<"$output")" 1
	job=${lines[-1]##* }
	wait_for_end "$job"
	contains "$(user retryd why "$job")" "6 of 6 tasks succeeded"
}

@test "--fail-fast cancels the waiting tasks, leaves a running one alone, and why says how to submit the rest" {
	job=$(<"$BATS_FILE_TMPDIR/fast")
	eventually "retryd why $job | grep 'cancelled the rest'"
	same "$(user squeue -h -j "$job" -t pending,running -r -o %K:%T)" 1:RUNNING
	run -0 user retryd why "$job"
	command=$(grep -o 'sbatch --parsable.*' <<<"$output")
	contains "$command" "--array=5-50%2 'a job.sh'"
	user touch fast/go
	user bash -c "cd fast; ${command/--parsable/--test-only}"
	wait_for_end "$job"
	contains "$(user retryd why "$job")" "1 of 50 tasks succeeded, 3 failed, 46 cancelled"
}

@test "an array that no retry cures stops retrying, and is not advised to run again" {
	ended hopeless
	run -0 user retryd why "$job"
	contains "$output" "0 of 30 tasks succeeded, 30 failed."
	contains "$output" "No task has succeeded"
	output_lacks "retryd retry"
	between "$(user retryd why "$job" --json | jq -s 'map(select(.attempts | length == 1)) | length')" 5 20
	contains "$(user retryd retry "$job" --all --dry-run)" "--array=1-30"
}

@test "no task is given up in an array that the last retry cures" {
	ended cured
	contains "$(user retryd why "$job")" "20 of 20 tasks succeeded"
}

@test "the warning of an array's last task reaches no other task" {
	job=$(submit --array=1-2 --hold --mem=20M --time=30 --signal=B:USR1@120 --retry=0 --retry-from=never-%a \
		'trap "echo warned; touch was-warned" USR1; until test -e was-warned; do sleep 1; done; sleep 2; trap "" USR1; echo ended')
	user sh -c "scontrol update job=${job}_2 timelimit=2; scontrol release $job"
	eventually "grep ended slurm-${job}_1.out"
	user scancel "$job"
	contains "$(user cat "slurm-${job}_2.out")" warned
	same "$(user grep -x 'warned\|ended' "slurm-${job}_1.out")" ended
}

@test "a retry that names nothing on the cluster is refused at submission" {
	local case
	for case in 'partition=mian:no partition mian. You probably mean main' 'constraint=fast:the constraint fast' 'gres=gpu:the GRES gpu'; do
		# On a busy machine the controller can answer too late, and the job is then rightly accepted.
		eventually "sbatch --test-only --retry-on=exit=3:${case%%:*} --wrap true 2>&1 | grep '${case#*:}'" 60
	done
	user sbatch --test-only --retry-oom=partition=main,constraint=thin,gres=widget:1 --wrap true
}
