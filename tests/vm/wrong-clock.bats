#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# This file comes last, as it leaves the machine in the future.
load ../cluster
export POLL_SECONDS=1

@test "a clock that steps back under a job neither stalls it nor gives it a negative run time" {
	job=$(submit --stall-limit=1m --mem-guard 'echo up; until test -e go-$SLURM_JOB_ID; do sleep 0.5; done')
	wait_for_output "$job" up
	root date --set '20 seconds ago'
	user touch "go-$job"
	wait_for_end "$job"
	check_attempt "$job" '.reason == "OK" and .elapsed_s >= 0 and .start <= .end'
}

@test "a clock that leaps past the retention expires no history, and jobs still run" {
	run_job true
	before=$job
	root date --set '200 days'
	# A file in the spool starts a round of chores.
	root sh -c 'cd /var/spool/retryd; touch draft; mv draft nudge; rm nudge'
	AS=root eventually '/testbed/service log retryd | grep "the clock has jumped ahead by [12][09][09]d"'
	root /testbed/wait-ready 1
	run_job --mem-guard --start-jitter=1s true
	same "$(reason_of "$before") $(reason_of "$job")" "OK OK"
	node_is_healthy
}
