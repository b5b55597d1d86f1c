#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

setup_file() {
	user python3 /jobs/samples.py make
	started story -J samples --array=1-60%8 --mem=300M --time=1:00:00 --mem-guard --retry --retry-key=align/%a \
		'python3 /jobs/samples.py samples/$SLURM_ARRAY_TASK_ID.gz'
	started mixed -J mixed --array=5-12 --mem=40M --mem-guard 'case $SLURM_ARRAY_TASK_ID in
		6 | 7) gzip -dc "/data/run$SLURM_ARRAY_TASK_ID/reads.gz" ;;
		8) exit 3 ;;
		9 | 10) /jobs/eat.bin 50 ;;
		11) python3 -c "{}[1]"; true ;;
		esac'
}

ended() {
	job=$(<"$BATS_FILE_TMPDIR/$1")
	wait_for_end "$job" 600
}

fits_80_columns() { [[ -n $1 ]] && prints_nothing awk 'length > 80' <<<"$1"; }

@test "failures are grouped by their cause, and a warning is shown" {
	ended mixed
	run -0 user retryd why "$job"
	same "${lines[0]}" "Array $job (mixed): 3 of 8 tasks succeeded, 5 failed."
	contains "$output" "ERROR, exit code 1 (2 tasks): ${job}_[6-7]"$'\n    gzip: PATH: No such file or directory'
	contains "$output" "ERROR, exit code 3: ${job}_8"
	contains "$output" "OOM, it was refused memory, at 40M (2 tasks): ${job}_[9-10]"
	contains "$output" $'OK, with a warning:\n'"  a part of it failed: ${job}_11"$'\n    KeyError: 1'
	contains "$output" "To run the curable ones again: retryd retry '${job}_[9-10]'"
	fits_80_columns "$output"
}

@test "every verb takes jobs as Slurm writes them" {
	ended mixed
	same "$(user retryd why --reason "${job}_[5,9-12]" "${job}_5,${job}_8" "${job}_[5-7%2]" "${job}_9.batch" | xargs)" "OOM OK ERROR ERROR OOM"
	same "$(user retryd why --json "${job}_[5,8-12:2]" | jq -r .job | xargs)" "${job}_5 ${job}_8 ${job}_10 ${job}_12"
	contains "$(user retryd why "${job}_[5-7]")" "1 of these 3 tasks succeeded, 2 failed."
	same "$(user retryd status "$job" "${job}_[5,12]" "${job}_5" "${job}_[5-6]" | xargs)" "failed success success failed"
	same "$(user retryd history --json "${job}_[6-8]" "${job}_8" | jq -r .job | sort | xargs)" "${job}_6 ${job}_7 ${job}_8"
	same "$(user retryd history --json "$job" --reason oom | wc -l)" 2
	run -0 --separate-stderr user retryd next "$job"
	[[ $output == --mem=80M\ *\ --array=9-10 ]] || fail "$output"
	run -5 user retryd next "${job}_[5-8]"
	run -2 user retryd why "${job}_[9-5]"
	contains "$output" "is not a job"
	run -1 user retryd why "${job}_[20-30]"
}

@test "a job's efficiency is in why, and in history" {
	run_job --mem=400M -c 2 --time=1 '/jobs/eat.bin 100 3'
	[[ $(user retryd why "$job") =~ Efficiency:\ memory\ 2[5-7]%,\ CPUs\ [0-9]+%,\ time\ [0-9]+%\. ]] || fail "$(user retryd why "$job")"
	check_attempt "$job" '.mem_percent >= 25 and .mem_percent <= 27 and .cpu_percent < 25 and .time_percent >= 3'
	[[ $(user retryd history --efficiency "$job") =~ OK\ +400M\ +2[5-7]%\ +2\  ]] || fail "$(user retryd history --efficiency "$job")"
}

@test "the command that it ends with reruns the curable tasks" {
	ended mixed
	user sh -c "$(user retryd why "$job" | grep -o "retryd retry .*")"
	eventually "retryd why $job | grep 'OOM, then OK with 80M (2 tasks): ${job}_.9-10.'"
	lacks "retryd retry" user retryd why "$job"
}

@test "tasks that run, wait or were cancelled are shown, and are no failures" {
	job=$(submit --array=1-9%2 --retry-error=same,delay=10m 'case $SLURM_ARRAY_TASK_ID in 1) ;; 2) false ;; *) sleep 300 ;; esac')
	eventually "test -e slurm-${job}_4.out && retryd why ${job}_2 | grep 'is queued for attempt 2'"
	user scancel "${job}_9"
	run -0 user retryd why "$job"
	same "$(user retryd status "$job")" running
	user scancel "$job"
	contains "$output" "running (2 tasks): ${job}_[3-4]"
	contains "$output" "queued (5 tasks): ${job}_[2,5-8]"
	output_lacks Failed
}

@test "why with no job explains the user's latest failure" {
	ended story
	run_job 'exit 4'
	failed=$job
	run_job true
	same "$(user retryd why | head -n 1)" "Job $failed (sbatch) failed: ERROR."
	run -1 root retryd why
	contains "$output" "no job of yours has failed"
}

@test "story H: one screen shows the bad samples, the rescued ones, the waste, and next week's sizes" {
	ended story
	run -0 user retryd why "$job"
	same "${lines[0]}" "Array $job (samples): 57 of 60 tasks succeeded, 3 failed."
	contains "$output" "${job}_7"$'\n    EOFError: Compressed file ended'
	contains "$output" "${job}_31"$'\n    gzip.BadGzipFile: Not a gzipped file'
	contains "$output" "${job}_44"$'\n    json.decoder.JSONDecodeError: Expecting property name'
	contains "$output" "OOM, then OK with 600M (2 tasks): ${job}_[3,40]"
	contains "$output" "OOM, then OK with 1.2G (2 tasks): ${job}_[18,52]"
	contains "$output" "Far more memory: ${job}_18 ("
	[[ $output =~ It\ wasted\ [5-8][0-9]%\ of ]] || fail "no waste is given"
	fits_80_columns "$output"
	between "$(wc -l <<<"$output")" 20 32
	[[ $output =~ --mem=([0-9]+)M\ --time=[0-9:]+\ --retry-oom=mem=[0-9] ]] || fail "no ladder is offered"
	between "${BASH_REMATCH[1]}" 120 250
	same "$(user retryd suggest --key align/%a --ladder 2>/dev/null)" "${BASH_REMATCH[0]%?}$(grep -oP -- '--retry-oom=mem=\K.*' <<<"$output")"
}

@test "with %a in the key, each task has a history of its own" {
	ended story
	same "$(user retryd history --key align/18 --json | jq -r .mem_mb | xargs)" "1200 600 300"
	between "$(user retryd suggest --key align/1 --json | jq .mem_mb)" 100 130
	run -0 user retryd suggest --key align/%a --per-task
	between "${#lines[@]}" 3 6
	[[ ${lines[-1]} == --array=*18*\ --mem=1[0-9][0-9]0M\ * ]] || fail "$output"
	auto_sized sbatch --parsable --hold --array=3 --auto-size --retry-key=align/%a --mem-guard --wrap 'python3 /jobs/samples.py samples/3.gz'
	job=$output
	user scontrol release "$job"
	wait_for_end "$job"
	check_attempt "${job}_3" '.reason == "OK" and .mem_mb > 420 and .mem_mb <= 600'
}
