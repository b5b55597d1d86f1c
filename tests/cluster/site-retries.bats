#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The output of jobs on a site whose defaults they never asked for.
load ../cluster

ROWS='echo "row $RETRYD_ATTEMPT"; /jobs/eat.bin 24 >&2'

setup_file() {
	set_site retry=3 mem-guard=95% max-mem-guard=90% start-jitter=1s max-start-jitter=1ms
	user sh -c 'echo stale | tee result.json taken.csv.attempt1'
	started json -o result.json 'echo [1]'
	started fails 'exit 1'
	started default --mem=20M -o data.csv -e data.err "$ROWS"
	started taken --mem=20M -o taken.csv -e taken.err "$ROWS"
	started appends --mem=20M -o appends.csv -e appends.err --open-mode=append "$ROWS"
	started truncates --mem=20M -o truncates.csv -e truncates.err --open-mode=truncate "$ROWS"
	started spent --mem=20M --retry=50 '/jobs/eat.bin 1' 2>"$BATS_FILE_TMPDIR/said"
	started requeued 'echo "run $RETRYD_ATTEMPT"; ((RETRYD_ATTEMPT > 1)) || { scontrol requeue $SLURM_JOB_ID; sleep 60; }'
}

teardown_file() { reset_site; }

@test "a first attempt gets no line of ours, even if it fails" {
	same "$(files_of json result.json)" "[1] |"
	collect fails
	no_output
}

@test "a separate stdout starts afresh, and the old one is kept" {
	same "$(files_of default data.csv data.csv.attempt1)" "row 2 | row 1 |"
	output=$(user cat data.err)
	contains "$output" "Attempt 2 begins, after OOM"
	contains "$output" "kept as /home/user1/data.csv.attempt1"
	output_lacks --
}

@test "keeping it overwrites no other file" {
	same "$(files_of taken taken.csv{,.attempt1,.attempt1."$(<"$BATS_FILE_TMPDIR/taken")"})" "row 2 | stale | row 1 |"
}

@test "a job that asked for appending appends, with no line of ours in its stdout" {
	same "$(files_of appends appends.csv)" "row 1 row 2 |"
}

@test "a job that truncates loses nothing to a retry that it never asked for" {
	same "$(files_of truncates truncates.csv truncates.csv.attempt1)" "row 2 | row 1 |"
	contains "$(user cat truncates.err.attempt1)" "ran out of memory"
}

@test "after a requeue that is not ours, the output is as Slurm alone would leave it" {
	collect requeued
	same "$output" "run 2"
	contains "$(user cat "slurm-$job.out.attempt1")" "run 1"
}

@test "more retries than the site allows are named as they are submitted, and in the job" {
	contains "$(<"$BATS_FILE_TMPDIR/said")" "--retry=50 is lowered to 20"
	collect spent
	contains "$output" "retryd: --retry is lowered to 20"
}

@test "sbatch --wait under the default retries never reports a failed job as a success" {
	script='/jobs/eat.bin 24 || exit; sleep 3; exit 7'
	run -7 user sbatch --wait --mem=20M --wrap "$script"
	run user sbatch --wait --quiet -J quiet --mem=20M --wrap "$script"
	job=$(user squeue -h -t all -n quiet -o %i)
	wait_for_end "$job"
	if [[ $(user sinfo -V) == *' 26.'* ]]; then
		((status != 0)) || fail "the failure was lost"
		same "$(attempts "$job" .reason)" OOM
	else
		same "$status $(attempts "$job" .reason)" "7 OOM ERROR"
	fi
}
