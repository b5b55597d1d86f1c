#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Finding a job without its id, and answers that say no more than they must.
load ../cluster

setup_file() {
	user tee tabs.sh >/dev/null <<-'SCRIPT'
		#!/bin/bash
		printf 'Error:\tcannot open\tinput\n' >&2; exit 2
	SCRIPT
	user sbatch --parsable -J 'my tabs' -o tabs.txt tabs.sh >"$BATS_FILE_TMPDIR/plain"
	started large -J sized --mem=900M '/jobs/eat.bin 600 1'
	started small -J sized --mem=900M '/jobs/eat.bin 4 1'
	wait_for_end "$(<"$BATS_FILE_TMPDIR/plain")"
}

@test "why of a plain failure fits in ten lines: what happened, the quote, its files and the next command" {
	job=$(<"$BATS_FILE_TMPDIR/plain")
	run -0 user retryd why "$job"
	between "$(wc -l <<<"$output")" 4 10
	contains "$output" "Error: cannot open input"
	contains "$output" "Log: /home/user1/tabs.txt  Script: /home/user1/tabs.sh"
	same "${lines[-1]}" "Once that is mended: retryd retry $job --all"
	output_lacks %
	same "$(user retryd why "$job" --json | jq -r '.log + " " + .script')" "/home/user1/tabs.txt /home/user1/tabs.sh"
}

@test "why finds a job by its name or its log, and with --json takes the latest failure" {
	job=$(<"$BATS_FILE_TMPDIR/plain")
	for word in 'my tabs' tabs.txt "logs/slurm-$job.out"; do same "$(user retryd why "$word" --json | jq -r .job)" "$job"; done
	same "$(user retryd why --json | jq -r .job)" "$job"
	AS=user2 run -2 user retryd why 'my tabs'
	run -2 user retryd why '' --json
}

@test "history --failed lists only failures" {
	collect small
	run -0 user retryd history --failed --json
	contains "$output" '"my tabs"'
	output_lacks '"reason":"OK"'
}

@test "suggest takes a job, and advice far above a job's own peak says why" {
	collect large
	collect small
	same "$(user retryd suggest "$job" 2>/dev/null)" "$(user retryd suggest --name sized 2>/dev/null)"
	run_job -J sized --mem=20M '/jobs/eat.bin 4 1'
	contains "$(user retryd why "$job")" "but others with its name have needed far more"
}

@test "why --json of a running job has its use so far" {
	job=$(submit --mem=100M --time=5 '/jobs/eat.bin 40 600')
	POLL_SECONDS=1 eventually "retryd why $job --json | jq '.running.used_mem_mb >= 40' | grep true"
	run -4 --separate-stderr user retryd why "$job" --json
	same "$(jq -c '[.state, .reason, .attempts, .running.time_limit_s, .running.mem_limit_mb]' <<<"$output")" '["running",null,[],300,100]'
	user scancel "$job"
}

@test "report opens with what would save the most, each with its cure" {
	run -0 user retryd report
	same "${lines[0]}" "What would save the most:"
	[[ ${lines[1]} == "  1. Jobs "* ]]
	output_lacks " 0.00"
}
