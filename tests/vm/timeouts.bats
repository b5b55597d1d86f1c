#!/usr/bin/env bats
# bats file_tags=cgroup
load ../cluster
export POLL_SECONDS=3

setup_file() {
	submit_scenarios 13b 24 25 35
	# shellcheck disable=SC2016 # the script expands it in the job
	started retried --time=1 --retry '((RETRYD_ATTEMPT == 2)) || sleep 600'
}

@test "a pool that hangs after a kill is OOM, not TIMEOUT" {
	scenario 13b
	same "$(slurm_state "$job")" TIMEOUT
}

@test "waiting on a throttled disk is io-wait" { scenario 24 io-wait; }

@test "thrashing under the limit is memory-pressure, and the advice is memory" {
	scenario 25 memory-pressure
	contains "$(tail -n 1 <<<"$output")" "Next time ask for --mem=200M"
}

@test "a pool that hangs after a refusal is OOM for certain" {
	scenario 35 refused-allocation
	check_attempt "$job" '.confidence == "certain"'
}

@test "a timeout is retried under cgroup tracking" {
	collect retried
	same "$(attempts "$job" '[.reason, .time_limit_s]')" '["TIMEOUT",60] ["OK",120]'
}
