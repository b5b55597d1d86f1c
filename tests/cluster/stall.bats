#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

ended() {
	collect "$1"
	check_attempt "$job" ".reason == \"$2\""
}

setup_file() {
	submit_scenarios 26
	started heartbeat --stall-limit=10s 'while sleep 1; do date; done'
	started trapping --stall-limit=5s 'trap "echo cleaned up; exit 0" TERM; sleep 600 & wait'
	started deaf --stall-limit=5s 'trap "" TERM; sleep 600'
	started writer --stall-limit=5s 'for _ in {1..15}; do sleep 1; head -c 100k /dev/zero >>written; done'
	started bursts --stall-limit=8s 'for _ in 1 2 3; do sleep 4; timeout 2 sha256sum /dev/zero; done; true'
	started busy-step -n2 --stall-limit=5s 'srun --exact -n1 --mem=50M sleep 14 & srun --exact -n1 --mem=50M timeout 14 sha256sum /dev/zero; wait'
	started jitter --stall-limit=5s --start-jitter=10-10 'sleep 2'
	started step 'srun --stall-limit=5s sleep 600; echo went on'
}

teardown() { reset_site; }

@test "suspension does not count" {
	job=$(submit --stall-limit=6s 'echo up; until test -e resumed-$SLURM_JOB_ID; do sleep 0.5; done')
	wait_for_output "$job" up
	root scontrol suspend "$job"
	# By the time that a later job with a longer limit has stalled, this one would have too.
	wait_for_end "$(submit --stall-limit=8s 'sleep 600')"
	user touch "resumed-$job"
	root scontrol resume "$job"
	wait_for_end "$job"
	same "$(reason_of "$job")" OK
}

@test "a job blocked on a dead peer is stopped, and told what it was waiting on" {
	scenario 26
	contains "$output" "python3 on a connection to 127.0.0.1:"
	same "$(slurm_state "$job")" FAILED
}

@test "a heartbeat is not progress" { ended heartbeat STALL; }

@test "a stalled job can clean up, and exit 0 does not make it a success" {
	ended trapping STALL
	contains "$output" "cleaned up"
	same "$(slurm_state "$job")" FAILED
}

@test "a stalled job that ignores SIGTERM is killed" {
	ended deaf STALL
	contains "$output" "sleep on a timer"
}

@test "slow but steady I/O is progress" { ended writer OK; }
@test "bursts of work are progress" { ended bursts OK; }
@test "one busy step keeps the whole job alive" { ended busy-step OK; }
@test "jitter does not count" { ended jitter OK; }

@test "a step's own limit stops only that step" {
	ended step STALL
	contains "$output" "went on"
}

@test "a site's ceiling lowers the limit, and a bad value is refused" {
	set_site max-stall-limit=5s
	run_job --stall-limit=1h 'sleep 600'
	contains "$output" "--stall-limit is lowered to 5s"
	same "$(reason_of "$job")" STALL
	run ! submit --stall-limit=1s true
	contains "$output" "under 5s"
}
