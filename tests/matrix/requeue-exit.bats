#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# A site that requeues or holds a job for its exit code, and retries every job by default.
load matrix

SLURM='printf "%s\n" RequeueExit=40-42 RequeueExitHold=43 >>slurm.conf'
PLUGIN=retry=3

@test "RequeueExit, RequeueExitHold and default retries: the invariants hold" { check_invariants; }

@test "Slurm's requeues use no retry, and are recorded as Slurm's" {
	run_job --mem=20M --mem-guard --retry=1 '((RETRYD_ATTEMPT > 2)) || exit 42; /jobs/eat.bin 24'
	same "$(attempts "$job" '[.reason, .retried]')" '["ERROR",false] ["ERROR",false] ["OOM",true] ["OK",false]'
	contains "$output" "left to Slurm, which requeues a job that exits with code 42 (RequeueExit)"
	output_lacks "not retried"
	contains "$(user retryd why "$job")" "requeued by Slurm"
}

@test "a code that Slurm would rerun unchanged still gets the cure" {
	run_job --mem=20M --mem-guard --retry=1 '/jobs/eat.bin 24 || exit 41'
	same "$(attempts "$job" .mem_mb)" "20 40"
}

@test "RequeueExitHold holds, whatever --retry would do" {
	job=$(submit --mem=20M --mem-guard --retry-error=same 'test -e released || { /jobs/eat.bin 24; exit 43; }')
	eventually "squeue -h -t all -j $job -o %T | grep SPECIAL_EXIT"
	contains "$(user retryd why "$job" | head -n 1)" "is held for its exit code"
	same "$(user retryd why "$job" --json | jq -r .state) $(user retryd status "$job")" "held running"
	user touch released
	user scontrol release "$job"
	eventually "squeue -h -t all -j $job -o %T | grep COMPLETED"
	same "$(attempts "$job" '[.mem_mb, .retried]')" '[20,false] [20,false]'
	contains "$(user retryd check)" "RequeueExitHold=43"
}
