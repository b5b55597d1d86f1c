#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

EAT='/jobs/eat.bin'
SAY='echo "try $RETRYD_ATTEMPT after ${RETRYD_LAST_REASON-nothing}"'
# Once it is dying, and has been put back in the queue.
CANCELS_ITSELF='trap : TERM; sleep 600 & wait; timeout 20 sh -c "until scontrol show job $SLURM_JOB_ID | grep -q Restarts=1; do sleep 0.2; done"
	scancel $SLURM_JOB_ID'

setup_file() {
	user tee saga.sh >/dev/null <<<"#!/bin/bash
		$SAY; $EAT 150 || exit; ((RETRYD_ATTEMPT == 3)) || sleep 600"
	user sh -c 'setsid -f sh -c "sbatch --parsable --wait -J saga --mem=100M --time=1 --mem-guard --retry saga.sh; echo \$?" \
		</dev/null >saga.txt 2>&1' 3>&- 4>&-
	eventually 'test -s saga.txt'
	user head -n 1 saga.txt >"$BATS_FILE_TMPDIR/saga"
	started dependent --dependency="afterok:$(<"$BATS_FILE_TMPDIR/saga")" --kill-on-invalid-dep=yes 'echo dependent ran'
	started time-capped --time=1 --retry-timeout=max-time=1 'sleep 600'
	started cancelled-at-limit --time=1 --retry "$CANCELS_ITSELF"
	# Its limit is lowered, so it is Slurm that ends it.
	started cancelled-early --time=9 --retry "scontrol update job=\$SLURM_JOB_ID timelimit=1; $CANCELS_ITSELF"

	started jump --mem=100M --mem-guard --retry "python3 -c 'import numpy; numpy.empty(100_000_000)'"
	started per-cpu -c2 --mem-per-cpu=50M --mem-guard --retry "printenv SLURM_MEM_PER_CPU; $EAT 150"
	started fixed --mem=200M --mem-guard=100M --retry "ulimit -d; srun sh -c 'ulimit -d'; $EAT 150"
	started ladder --mem=50M --mem-guard --retry-oom=mem=100M/300M/1G "$EAT 200"
	started budget --mem=20M --mem-guard --retry=1 "$EAT 500"
	started max-mem --mem=100M --mem-guard --retry-oom=max-mem=150M "$EAT 500"
	started array --array=1-3 --mem=100M --mem-guard --retry "$EAT \$((SLURM_ARRAY_TASK_ID == 2 ? 8 : 150))"
	started error --retry 'exit 4'
	started error-same --retry-error=same "$SAY; ((RETRYD_ATTEMPT == 2))"
	started cpus -c1 --retry-error=cpus=x3,time=+10m --time=5 'srun printenv SLURM_CPUS_PER_TASK; ((RETRYD_ATTEMPT == 2))'
	started stall --stall-limit=5s --retry '((RETRYD_ATTEMPT == 2)) || sleep 600'
	started preempted --retry=1 --retry-error=same '((RETRYD_ATTEMPT > 1)) || { scontrol requeue $SLURM_JOB_ID; sleep 600; }; ((RETRYD_ATTEMPT == 3))'
	started child --retry 'sbatch --parsable --wrap "env | grep -i retryd; exit 1"'
}

refused() {
	run ! user "${@:2}"
	contains "$output" "$1"
	output_lacks Submitted
}

@test "bad changes are refused at submission, with the cause" {
	refused "a factor must be above 1" sbatch --retry-oom=mem=x0.5 --wrap true
	refused "a ladder must go up" sbatch --retry-oom=mem=8G/4G --wrap true
	refused "'harder' is not KEY=VALUE" sbatch --retry-timeout=harder --wrap true
	refused "--retry: '-1' is negative" sbatch --retry=-1 --wrap true
}

@test "--retry is refused for srun, salloc and --no-requeue" {
	refused "only a batch job" srun --retry true
	refused "only a batch job" salloc --retry-oom=mem=x2 true
	refused "--no-requeue forbids" sbatch --no-requeue --retry --wrap true
	user tee no-requeue.sh <<<$'#!/bin/sh\n\n#SBATCH -J x --no-requeue\ntrue'
	refused "--no-requeue forbids" sbatch --retry no-requeue.sh
}

@test "--no-requeue that sbatch could not see is honoured on the node" {
	run_job --retry-error=same $'#SBATCH --no-requeue\nexit 1'
	contains "$output" "not retried: it was submitted with --no-requeue"
}

@test "the first attempt truncates its output as ever, and gets no line of ours" {
	user sh -c 'echo stale >again.out'
	wait_for_end "$(submit -o again.out --retry 'echo fresh')"
	same "$(user cat again.out)" fresh
	wait_for_end "$(submit -o again.out --open-mode=append --retry 'echo more')"
	contains "$(user cat again.out)" fresh
}

@test "a log that is to be appended to is never truncated, whatever becomes of the environment" {
	user sh -c 'echo kept >exported.out; echo stale >plain.out; printf "A=1\\0" >exports'
	# Slurm 23.11 alone lacks that option.
	empties=--export-file=exports
	[[ $(user sinfo -V) != *' 23.11.'* ]] || empties=--export=NONE
	wait_for_end "$(submit "$empties" --open-mode=append --retry -o exported.out 'echo more')"
	same "$(user grep -v retryd exported.out)" $'kept\nmore'
	wait_for_end "$(submit "$empties" --retry -o plain.out 'echo fresh')"
	same "$(user grep -v retryd plain.out)" fresh
}

@test "a refused request of known size is passed in one jump" {
	collect jump
	same "$(attempts "$job" .reason)" "OOM OK"
	between "$(attempt "$job" .mem_mb)" 850 1200
}

@test "a --mem-per-cpu job stays per CPU" {
	collect per-cpu
	same "$(grep -x '[0-9]*' <<<"$output" | xargs)" "50 100"
}

@test "a guard given as a size follows the new memory, in steps too" {
	collect fixed
	same "$(grep -x '[0-9][0-9]*' <<<"$output" | xargs)" "102400 102400 204800 204800"
}

@test "a ladder is climbed a rung at a time" {
	collect ladder
	same "$(attempts "$job" .mem_mb)" "50 100 300"
}

@test "it stops at the budget, says so, and keeps its true final state" {
	collect budget
	same "$(attempts "$job" .mem_mb) $(slurm_state "$job")" "20 40 FAILED"
	contains "$output" "not retried: it has used the 1 retry that --retry allows"
	contains "$(user retryd why "$job")" "has used the 1 retry"
}

@test "it tries max-mem before it gives up" {
	collect max-mem
	same "$(attempts "$job" .mem_mb)" "100 150"
	contains "$output" "cannot rise above 150M, max-mem"
}

@test "sbatch --wait gives the last attempt's status" {
	script='[ "$SLURM_RESTART_COUNT" ] && sleep 3 && exit 7; exit 1'
	run -7 user sbatch --wait --retry-error=same --retry=1 --wrap "$script"
	[[ $output =~ ^Submitted\ batch\ job\ [0-9]+$ ]] || fail "$output"
	run user sbatch --wait --quiet --retry-error=same --retry=1 --wrap "$script"
	# Slurm 26.05 leaves no way to wait for a job whose number is not printed.
	[[ $status == 7 || ($status == 1 && $(user sinfo -V) == *' 26.'* && $output == *'Drop --quiet'*) ]] || fail "$status: $output"
}

@test "sbatch --wait fails when a retry is cancelled" {
	user sh -c 'setsid -f sh -c "sbatch --wait -J dropped --retry-error=delay=5m --wrap false; echo status \$?" \
		</dev/null >dropped.log 2>&1' 3>&- 4>&-
	eventually 'squeue -h -n dropped -o %r | grep BeginTime'
	user scancel -n dropped
	eventually 'grep status dropped.log'
	contains "$(user cat dropped.log)" "status 1"
}

@test "only the failed tasks of an array are retried" {
	job=$(<"$BATS_FILE_TMPDIR/array")
	wait_for_end "$job"
	same "$(attempts "$job" .mem_mb | xargs)" "100 200 100 100 200"
}

@test "an ERROR is not retried, unless that is asked for" {
	collect error
	same "$(attempts "$job" .reason)" ERROR
	contains "$output" "not retried: a failure of the program itself"
	collect error-same
	contains "$output" "try 2 after ERROR"
}

@test "CPUs and time can be raised" {
	collect cpus
	same "$(attempts "$job" '[.cpus, .time_limit_s, .reason]')" '[1,300,"ERROR"] [3,900,"OK"]'
}

@test "other-node never makes a job impossible to place" {
	collect stall
	same "$(attempts "$job" .reason)" "STALL OK"
}

@test "a requeue by someone else uses no retry" {
	collect preempted
	same "$(attempts "$job" .reason)" "PREEMPTED ERROR OK"
	output_lacks "not retried"
}

@test "a constraint that no node has stops it, rather than leave it pending" {
	root scontrol update nodename=n1 availablefeatures=thin,x86,unobtainium
	started nowhere --hold --mem=100M --mem-guard --retry-oom=constraint=unobtainium "sleep 3; $EAT 150"
	# This retry leaves the node with a copy of the cluster that still has the feature.
	root rm -rf /run/retryd/cache
	run_job --mem=100M --mem-guard --retry "$EAT 150"
	root sh -c "scontrol update nodename=n1 activefeatures=thin,x86 availablefeatures=thin,x86; scontrol release $(<"$BATS_FILE_TMPDIR/nowhere")"
	collect nowhere
	contains "$output" "no node of partition main with constraint unobtainium"
	same "$(slurm_state "$job")" FAILED
}

@test "a job submitted from inside gets no retries and none of the variables" {
	collect child
	wait_for_end "${output##*$'\n'}"
	prints_nothing output_of "${output##*$'\n'}"
}

@test "it tries the largest node before it gives up" {
	run_job --mem=12G --retry-error=mem=x2 'exit 1'
	same "$(attempts "$job" .mem_mb)" "12288 16384"
	contains "$output" "the most that a node it can use has"
}

@test "a job that its owner holds stays held" {
	job=$(submit --retry-error=same 'scontrol hold $SLURM_JOB_ID; exit 1')
	eventually "retryd why $job | grep 'attempt 2'"
	# A later job with a longer delay gets its second attempt.
	wait_for_end "$(submit --retry-error=same,delay=5s '((RETRYD_ATTEMPT > 1))')"
	contains "$(user squeue -h -j "$job" -o '%T %r')" "PENDING JobHeld"
	user scancel "$job"
}

@test "OOM, then TIMEOUT, then success: one job, one output, one exit status" {
	collect saga
	same "$(attempts "$job" '[.reason, .mem_mb, .time_limit_s]')" '["OOM",100,60] ["TIMEOUT",200,60] ["OK",200,120]'
	same "$(attempts "$job" .action)" "memory 100M -> 200M time 1:00 -> 2:00 null"
	same "$(grep -E '^(try|retryd: Attempt)' <<<"$output" | xargs)" "try 1 after nothing\
 retryd: Attempt 2 begins, after OOM. try 2 after OOM retryd: Attempt 3 begins, after TIMEOUT. try 3 after TIMEOUT"
	contains "$(user retryd why "$job")" "succeeded on attempt 3"
	eventually 'test $(wc -l <saga.txt) = 2'
	same "$(user tail -n 1 saga.txt)" 0
	collect dependent
	same "$output" "dependent ran"
}

@test "a timeout that is not retried ends as TIMEOUT" {
	collect time-capped
	same "$(attempts "$job" .reason) $(slurm_state "$job")" "TIMEOUT TIMEOUT"
	contains "$output" "max-time"
}

@test "an scancel while the job is dying at its limit is not lost" {
	for name in cancelled-at-limit cancelled-early; do
		collect "$name"
		same "$name $(slurm_state "$job") $(grep -c 'Attempt . begins' <<<"$output")" "$name CANCELLED 0"
	done
}

@test "a script that requeues itself and exits 0 at once is told so in its next attempt" {
	run_job --retry 'echo "after ${RETRYD_LAST_REASON-nothing}"; ((RETRYD_ATTEMPT > 1)) || exec scontrol requeue $SLURM_JOB_ID'
	contains "$output" "after PREEMPTED"
}
