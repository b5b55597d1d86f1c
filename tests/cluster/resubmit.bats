#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown() { restore_slurm; }

@test "next prints the options for the next attempt, or advises against one" {
	run_job --mem=100M --time=5 --mem-guard '/jobs/eat.bin 150'
	same "$(user retryd next "$job")" "--mem=200M --time=5:00 --partition=main"
	same "$(user retryd next "$job" --retry-oom=mem=+1G,constraint=x86 --json | jq -c '[.retry, .mem_mb, .options[-1]]')" \
		'[true,1124,"--constraint=x86"]'
	run -5 user retryd next "$job" --retry-oom=max-mem=100M
	contains "$output" max-mem
	run -2 user retryd next "$job" --retry-oom=mem=x0.5
	AS=user2 run -1 user retryd next "$job"
	run_job 'exit 1'
	run -5 user retryd next "$job" --json
	same "$(jq -c '[.retry, .reason]' <<<"$output")" '[false,"ERROR"]'
}

@test "a key joins submissions, and its budget runs out" {
	run -1 user retryd next --key 'rule/a=1'
	options=--mem=20M
	for _ in 1 2 3; do
		read -ra words <<<"$options"
		run_job "${words[@]}" --mem-guard --retry-key='rule/a=1' '/jobs/eat.bin 500'
		options=$(user retryd next --key 'rule/a=1' --retry=2) || break
	done
	run -5 user retryd next --key 'rule/a=1' --retry=2
	same "$(user retryd history --key 'rule/a=1' --json | jq .mem_mb | xargs)" "80 40 20"
}

@test "retry requeues the failed tasks of an array that has ended, and keeps their output" {
	job=$(submit --array=1-3 --mem=100M --mem-guard '/jobs/eat.bin $((SLURM_ARRAY_TASK_ID == 2 ? 8 : 150))')
	wait_for_end "$job"
	run -0 user retryd retry "$job" --dry-run
	same "$output" "Would requeue job ${job}_1: memory 100M -> 200M"$'\n'"Would requeue job ${job}_3: memory 100M -> 200M"
	same "$(user squeue -h -j "$job")" ""
	run -5 root retryd retry "$job"
	user retryd retry "$job"
	run -4 user retryd retry "$job"
	wait_for_end "$job"
	same "$(attempts "$job" .reason | xargs)" "OOM OK OK OOM OK"
	contains "$(user cat "slurm-${job}_1.out.attempt1")" "Cannot allocate memory"
	run -5 user retryd retry "$job"
}

@test "retry submits anew what the controller has forgotten, or says what it lacks" {
	change_slurm 'sed -i s/MinJobAge=3600/MinJobAge=2/ slurm.conf'
	user tee eat.sh <<<$'#!/bin/sh\necho "$2"; /jobs/eat.bin $(($1 * (SLURM_ARRAY_TASK_ID % 2)))'
	script=$(user sbatch --parsable -J forgotten --array=1-3 --mem=100M --mem-guard eat.sh 150 'a b; $(c)')
	wrapped=$(user sbatch --parsable --mem=100M --mem-guard --wrap '/jobs/eat.bin 150')
	piped=$(submit --mem=100M --mem-guard '/jobs/eat.bin 150')
	eventually "! squeue -h -t all -o %F | grep -xE '$script|$wrapped|$piped'"

	run -0 user retryd retry "$script"
	wait_for_output "${lines[-1]}_3" 'a b; $(c)'
	eventually "test \$(retryd why ${lines[-1]} --json | grep -c '\"reason\":\"OK\".*\"mem_mb\":200') = 2"
	run -0 user retryd retry "$wrapped" --dry-run
	contains "$output" "--wrap /jobs/eat.bin 150 --mem=200M"
	run -5 user retryd retry "$piped"
	contains "$output" "its script came from standard input"
}
