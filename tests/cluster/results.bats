#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# A job that ends well has done all of its work, once.
load ../cluster

HOG='seq 5; /jobs/eat.bin 130 || exit; seq 6 10'
GUARDED=(--mem=100M --mem-guard)
ROWS='echo "row $RETRYD_ATTEMPT"'

setup_file() {
	started pipe "${GUARDED[@]}" --retry "set -e; ($HOG) | gzip >pipe.gz; seq 30000 >&2"
	started after-pipe -d "afterok:$(<"$BATS_FILE_TMPDIR/pipe")" 'zcat pipe.gz | wc -l'
	started unretried "${GUARDED[@]}" 'python3 -c "x = b\"x\" * (200 << 20)" | cat'
	started after-unretried -d "afterok:$(<"$BATS_FILE_TMPDIR/unretried")" --kill-on-invalid-dep=yes true
	started own-log "${GUARDED[@]}" '(sleep 1; /jobs/eat.bin 130) 2>own.log | cat'
	started keep-going --mem=100M --mem-guard=keep-going --retry "($HOG) | cat"
	started caught --mem=400M --mem-guard --retry 'Rscript -e "try(numeric(1e9)); 1" && python3 -c "
try: bytearray(2 ** 33)
except MemoryError: __import__(\"logging\").exception(\"no cache\")"'
	started_apart silent "${GUARDED[@]}" --retry 'python3 -c "
import mmap, os
try: mmap.mmap(-1, 2 ** 30, mmap.MAP_PRIVATE)
except OSError: os._exit(9)"'
	started bug "${GUARDED[@]}" --retry false
	started own-exit "${GUARDED[@]}" --retry 'exit 3'

	started rows -o rows.csv -e rows.err --retry-error=same "$ROWS; ((RETRYD_ATTEMPT == 3))"
	started truncates -o cut.csv -e cut.err --open-mode=truncate --retry-error=same "$ROWS; ((RETRYD_ATTEMPT == 2))"
	started resumes -o resumes.csv -e resumes.err --retry-on=exit=85:resume "$ROWS; ((RETRYD_ATTEMPT == 2)) || exit 85"
	started from-saved -o saved.csv -e saved.err --retry-from=saved --retry-error=same "$ROWS; cat saved >&2 || { echo 1 >saved; exit 1; }"
	started from-nothing -o unsaved.csv -e unsaved.err --retry-from=unsaved --retry-error=same "$ROWS; ((RETRYD_ATTEMPT == 2))"
	user mkdir fixed
	started immovable -o fixed/rows.csv -e fixed.err --retry=1 --retry-error=same "$ROWS; chmod a-w fixed; ((RETRYD_ATTEMPT == 2))"

	crashes named-log 'echo "epoch 0" >>$D/train.log'
	crashes new-logs 'echo "epoch 0" >$D/run-$RETRYD_ATTEMPT.log'
	crashes unnamed-log 'test -e $D/model || echo x >$D/model; cat $D/model; echo "$RETRYD_ATTEMPT,0.5" >>$D/metrics.csv; sleep 0.5'
	crashes temporary 'head -c $((RETRYD_ATTEMPT * 9000)) /dev/urandom >$D/model.pt.tmp'
	crashes cut-at-once 'cksum $D/model; head -c 9000 /dev/urandom >$D/model'
	crashes held-open 'exec 3>$D/model-$RETRYD_ATTEMPT; echo half >&3; sleep 1.5'
	crashes results 'wc -l <$D/done.csv; ((RETRYD_ATTEMPT == 5)) && exit; echo $RETRYD_ATTEMPT >>$D/done.csv; echo x >>$D/a.log'
}

# crashes NAME SCRIPT_TEXT: it then fails. It has one retry, and $D is the folder of its checkpoints.
crashes() { started "$1" --retry=1 --retry-error=same --retry-from="$1/" "D=$1; mkdir -p $1; $2; false"; }

teardown() { restore_slurm; }

@test "a process that dies of the guard's refusal in a pipe fails the job, which is retried before its dependent runs" {
	collect pipe
	same "$(attempts "$job" .reason)" "OOM OK"
	collect after-pipe
	same "$output" 10
}

@test "with no retry, Slurm shows that job as out of memory, even if the process had a log of its own" {
	for name in unretried own-log; do
		collect "$name"
		same "$name $(reason_of "$job") $(slurm_state "$job")" "$name OOM OUT_OF_MEMORY"
	done
	job=$(<"$BATS_FILE_TMPDIR/after-unretried")
	wait_for_end "$job"
	same "$(slurm_state "$job")" CANCELLED
}

@test "keep-going, and a program that catches the refusal, run once and complete" {
	for name in keep-going caught; do
		collect "$name"
		same "$name $(attempts "$job" .reason) $(slurm_state "$job")" "$name OK COMPLETED"
	done
}

@test "an unexplained failure far below the fallback's cap gets one retry under watch" {
	collect silent
	same "$(attempts "$job" '[.hint, .guard, .mem_mb]')" '["reserved-memory","ulimit",100] [null,"watch",100]'
	collect bug
	same "$(attempts "$job" '[.reason, .guard]')" '["ERROR","ulimit"] ["ERROR","watch"]'
	collect own-exit
	same "$(attempts "$job" '[.reason, .hint]')" '["ERROR",null]'
}

@test "a separate stdout holds one attempt, and the earlier ones are kept" {
	same "$(files_of rows rows.csv{,.attempt1,.attempt2})" "row 3 | row 1 | row 2 |"
	same "$(files_of truncates cut.csv{,.attempt1})" "row 2 | row 1 |"
	same "$(files_of from-nothing unsaved.csv{,.attempt1})" "row 2 | row 1 |"
}

@test "it goes on where the work does" {
	same "$(files_of resumes resumes.csv)" "row 1 row 2 |"
	same "$(files_of from-saved saved.csv)" "row 1 row 2 |"
}

@test "if it cannot be kept, the job fails rather than double it" {
	same "$(files_of immovable fixed/rows.csv)" "row 1 |"
	same "$(slurm_state "$(<"$BATS_FILE_TMPDIR/immovable")")" FAILED
	contains "$(user cat fixed.err)" "its stdout would hold two runs"
}

@test "neither a log nor a checkpoint that was cut off gives a retry back" {
	for name in named-log new-logs unnamed-log temporary cut-at-once held-open; do
		collect "$name"
		same "$name: $(attempts "$job" .reason)" "$name: ERROR ERROR"
	done
}

@test "a list of results that the job reads and adds to is a checkpoint" {
	collect results
	same "$(attempts "$job" .reason)" "ERROR ERROR ERROR ERROR OK"
}

@test "a bug is not rerun for its words about connections" {
	started first --retry 'python3 -c "import atexit; atexit.register(print, \"db: connection closed\"); int(\"x\")"'
	started second --retry 'python3 -c "{}[\"Connection refused\"]"'
	for name in first second; do
		collect "$name"
		same "$(attempts "$job" '[.reason, .retried]')" '["ERROR",false]'
	done
}

@test "under JobFileAppend, a stdout starts afresh too, unless other jobs share it" {
	change_slurm 'echo JobFileAppend=1 >>slurm.conf'
	started alone -o alone.csv -e alone.err --retry-error=same "$ROWS; ((RETRYD_ATTEMPT == 2))"
	started shared -a 1-2 -o shared.csv -e shared.err --retry-error=same "sleep 2; $ROWS; ((RETRYD_ATTEMPT * SLURM_ARRAY_TASK_ID == 2))"
	same "$(files_of alone alone.csv{,.attempt1})" "row 2 | row 1 |"
	same "$(files_of shared shared.csv)" "row 1 row 1 row 2 |"
}

@test "a task that is slow to start, as under a TaskProlog, gets no room for slurmstepd's own reserves" {
	change_slurm 'printf "#!/bin/sh\nsleep 1\n" >/tmp/task-prolog; chmod 755 /tmp/task-prolog; echo TaskProlog=/tmp/task-prolog >>slurm.conf'
	run_job --mem=20M --mem-guard --retry 'ulimit -d; /jobs/eat.bin 24'
	same "$(head -n 1 <<<"$output") $(attempts "$job" '[.reason, .mem_mb]')" '18432 ["OOM",20] ["OK",40]'
}

@test "a job that is cancelled just after a refusal is OOM and is not retried, and one that had gone on is only cancelled" {
	asks=$'import time, traceback\ntry: bytearray(500 << 20)\nexcept MemoryError: traceback.print_exc()\n'
	started waits --mem=100M --mem-guard --retry "python3 -uc '${asks}print(\"ready\"); time.sleep(600)'"
	started works --mem=100M --mem-guard --retry "python3 -uc '${asks}for i in range(300): print(\"step\", i)'; echo ready; sleep 600"
	started dask --mem=100M --mem-guard "cat /jobs/tools/cancelled-worker.txt; echo ready; sleep 600"
	for case in 'waits OOM' 'dask OOM' 'works CANCELLED'; do
		job=$(<"$BATS_FILE_TMPDIR/${case% *}")
		wait_for_output "$job" ready
		user scancel "$job"
		wait_for_end "$job"
		same "${case% *} $(attempts "$job" .reason) $(slurm_state "$job")" "$case CANCELLED"
	done
}

@test "a job that is cancelled after a refusal sizes the next, even if it had touched little of its memory" {
	job=$(submit --mem=100M --mem-guard -J untouched \
		"python3 -c 'raise MemoryError(\"Unable to allocate 20. MiB for an array\")'; echo ready; sleep 600")
	wait_for_output "$job" ready
	user scancel "$job"
	wait_for_end "$job"
	same "$(attempts "$job" '[.reason, .hint]')" '["OOM","refused-allocation"]'
	between "$(user retryd suggest --name untouched --json | jq .mem_mb)" 150 400
}
