#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown() { reset_site; }

wait_for_jitter() { eventually 'pgrep -x retryd-jitter'; }

@test "the script starts after the delay that it is told of" {
	submitted=$(date +%s%3N)
	run_job --start-jitter=2s-3s 'echo $RETRYD_JITTER_MS $(date +%s%3N)'
	read -r delay started <<<"$output"
	between "$delay" 2000 3000
	((started - submitted >= delay))
	same "$(attempt "$job" .jitter_ms)" "$delay"
}

@test "an srun inside the job does not wait again" {
	run_job --start-jitter=500ms 'echo $RETRYD_JITTER_MS; RETRYD_JITTER_MS=untouched srun printenv RETRYD_JITTER_MS'
	same "${output#*$'\n'}" untouched
}

@test "salloc waits before its first step only" {
	run -0 user salloc -Q --start-jitter=1-1 sh -c 'srun printenv RETRYD_JITTER_MS; srun printenv RETRYD_JITTER_MS; true'
	same "$(grep -cx 1000 <<<"$output")" 1
}

@test "given to srun, each task draws its own delay" {
	run -0 user srun -Q -n4 --start-jitter=1s printenv RETRYD_JITTER_MS
	same "$(sort -u <<<"$output" | wc -l)" 4
}

@test "scancel ends the wait, and the script never starts" {
	job=$(submit --start-jitter=5m-6m 'touch started-$SLURM_JOB_ID')
	wait_for_jitter
	user scancel "$job"
	wait_for_end "$job"
	run ! user test -e "started-$job"
	# Slurm would follow an unheard SIGTERM with SIGKILL, half a minute later.
	check_attempt "$job" '.reason == "CANCELLED" and .signal == 15'
}

@test "scancel ends the wait of srun's tasks too" {
	job=$(submit -n2 'srun --start-jitter=5m-6m touch started-$SLURM_JOB_ID')
	wait_for_jitter
	user scancel "$job"
	eventually '! pgrep -x retryd-jitter' 20
	wait_for_end "$job"
	run ! user test -e "started-$job"
}

@test "a warning signal during the wait does not end the job" {
	job=$(submit --start-jitter=4-4 'echo ran')
	wait_for_jitter
	user scancel --batch --signal=USR1 "$job"
	wait_for_end "$job"
	same "$(output_of "$job")" ran
}

@test "the window is clipped to half the time limit, and says so" {
	job=$(submit --time=2 --start-jitter=9m-9m true)
	wait_for_output "$job" "clipped from 9m to 1m, half of the time limit"
	user scancel "$job"
	wait_for_end "$job"
	same "$(attempt "$job" .jitter_ms)" 60000
}

@test "the window is clipped to the site's ceiling, and says so" {
	set_site max-start-jitter=1s
	run_job --start-jitter=1h-1h 'echo $RETRYD_JITTER_MS'
	same "$output" $'retryd: --start-jitter is clipped from 1h to 1s, the site\'s ceiling\n1000'
}

busiest_second() {
	user retryd history --name "$1" --json | jq -s -c \
		'map(.jitter_ms) as $all | [length, ([$all[] as $from | $all | map(select(. >= $from and . < $from + 1000)) | length] | max)]'
}

@test "120 jobs over 10 s put at most 15 in any one second" {
	user bash -c 'for _ in {1..120}; do sbatch -Q -J spread --mem=10M --start-jitter=10s -o /dev/null --wrap true; done'
	eventually 'queue=$(squeue -h) && test -z "$queue"'
	[[ $(busiest_second spread) == '[120,1'[2-5]']' ]] || fail "$(busiest_second spread)"
}

@test "so does an array, whatever its stride" {
	# Multiples of 34 are where the golden ratio bunches up.
	wait_for_end "$(submit -J strided --mem=10M --array=0-986:34 --start-jitter=2500ms -o /dev/null true)"
	[[ $(busiest_second strided) == '[30,1'[2-5]']' ]] || fail "$(busiest_second strided)"
}

@test "random draws stay in the window" {
	job=$(submit --array=1-6 --start-jitter=100ms-900ms,random true)
	wait_for_end "$job"
	same "$(user retryd why "$job" --json | jq -s 'map(.attempts[0].jitter_ms) | min >= 100 and max <= 900 and min < max')" true
}

@test "--start-rate with no hub falls back to jitter, and says so" {
	run_job --start-rate=10/s --start-jitter=300ms-300ms 'echo "$RETRYD_JITTER_MS"; sbatch --parsable --wrap "env | grep -i retryd; true"'
	contains "$output" $'--start-rate falls back to --start-jitter=300ms: this cluster has no hub\n300\n'
	wait_for_end "${output##*$'\n'}"
	prints_nothing output_of "${output##*$'\n'}"
	run ! submit --start-rate=0/s true
	contains "$output" "--start-rate=10/s"
}
