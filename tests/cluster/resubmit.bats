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
	prints_nothing user squeue -h -j "$job"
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

# failed NAME SBATCH_OPTION...: a job of NAME.sh that has run out of memory, and wrote to NAME.out.
failed() {
	user tee "$1.sh" >/dev/null <<<$'#!/bin/sh\necho "old script $SLURM_MEM_PER_NODE"; exec /jobs/eat.bin 150'
	job=$(user sbatch --parsable -o "$1.out" --mem=100M --mem-guard "${@:2}" "$1.sh")
	wait_for_end "$job"
}

@test "a job that is submitted anew keeps its old output, and one with a name of its own is left alone" {
	failed anew --no-requeue
	run -0 user retryd retry "$job"
	wait_for_end "$(grep -x '[0-9]*' <<<"$output")"
	same "$(user grep -h old anew.out anew.out.attempt1 | xargs)" "old script 200 old script 100"
	failed own --no-requeue -o 'own-%j.out'
	user retryd retry "$job"
	user test -e "own-$job.out"
}

@test "retry moves neither a log that is appended to, nor a file that another job is writing" {
	failed common --open-mode=append
	user retryd retry "$job"
	wait_for_end "$job"
	same "$(user grep old common.out | xargs)" "old script 100 old script 200"
	failed live
	other=$(submit -o live.out 'echo live; sleep 600')
	eventually 'grep live live.out'
	run -5 user retryd retry "$job"
	contains "$output" "job $other is now writing to its output file"
	same "$(slurm_state "$job") $(user sh -c 'cat live.out*')" "FAILED live"
	user scancel "$other"
}

@test "a retry that is refused leaves the job and its output as they were" {
	root scontrol create partition=brief nodes=n1
	failed kept -p brief
	requeued=$job
	failed unsubmitted -p brief --no-requeue
	root scontrol update partition=brief state=inactive
	run -5 user retryd retry "$job"
	job=$requeued
	root scontrol delete partition=brief
	run -5 user retryd retry "$job" --retry-oom=partition=main
	same "$(slurm_state "$job") $(user sh -c 'echo kept.out* unsubmitted.out*')" "FAILED kept.out unsubmitted.out"
}

@test "retry submits a script that has changed, and says so" {
	failed edited
	user sed -i s/old/new/ edited.sh
	run -0 user retryd retry "$job"
	contains "$output" "The script of job $job has changed"
	eventually 'grep "new script 200" edited.out'
	user tee bug.sh <<<$'#!/bin/sh\n#SBATCH --mem=50M\nexit 1'
	job=$(user sbatch --parsable -o bug.out bug.sh)
	wait_for_end "$job"
	run -5 user retryd retry "$job"
	user tee bug.sh <<<$'#!/bin/sh\n#SBATCH --mem=70M\necho "mended $SLURM_MEM_PER_NODE"'
	run -0 user retryd retry "$job"
	eventually 'grep "mended 70" bug.out'
}
