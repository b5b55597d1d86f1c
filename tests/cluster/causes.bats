#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The line that matters, and the hint that follows from it. scenario checks the cause that a file names.
load ../cluster

# These need a compiler from conda-forge, or the kernel's witness.
NOT_HERE='105|106|110|112|126'

declare -gA WAITS=([waits]='db1: Connection refused' [waits-for-nothing]='still waiting')

reports() { printf '%s\n' {101..130} | grep -vxE "$NOT_HERE"; }

setup_file() {
	submit_scenarios 39 40 41 42 43 44 45 46 47 55 56 57
	started_apart licensed --retry=1 '[[ $RETRYD_ATTEMPT == 2 ]] || { echo "License checkout failed" >&2; exit 1; }'
	local name
	for name in "${!WAITS[@]}"; do
		started "$name" --stall-limit=5s --retry=1 --retry-stall=never --retry-network=delay=1s \
			"((RETRYD_ATTEMPT > 1)) || while echo \"try \$SECONDS: ${WAITS[$name]}, retrying\"; do sleep 1; done"
	done
	started times-out --time=1 --retry=1 --retry-network=same,delay=1s \
		'((RETRYD_ATTEMPT > 1)) || while echo "try $SECONDS: db1: Connection timed out"; do sleep 2; done'
	started_apart threads --mem=400M --mem-guard --retry=1 'ulimit -s 1048576
		python3 -c "import threading; threading.Thread(target=print).start()"'
}

@test "the limits on processes, open files and file size are named, and are not memory" {
	scenario 39 process-limit
	same "$(attempts "$job" .mem_mb)" 2048
	run_job --mem-guard 'ulimit -n 20; python3 -c "[open(\"/dev/null\") for _ in range(99)]"'
	check_attempt "$job" '.reason == "ERROR" and .hint == "open-files"'
	contains "$(advice_of "$job")" "ulimit -n"
	run_job 'ulimit -f 100; head -c 1M /dev/zero >large'
	check_attempt "$job" '.reason == "ERROR" and .hint == "file-size"'
	contains "$(advice_of "$job")" "ulimit -f"
}

@test "a job that never started names the path and the error" {
	job=$(<"$BATS_FILE_TMPDIR/40")
	wait_for_end "$job"
	contains "$(evidence_of "$job")" "/etc/run-$job.log cannot be opened: Permission denied"
	job=$(submit -i no-input.txt true)
	wait_for_end "$job"
	check_attempt "$job" '.hint == "launch"'
	contains "$(evidence_of "$job")" "no-input.txt cannot be opened: No such file"
	job=$(user sbatch --parsable <<<$'#!/opt/python/bin/python3\nprint(1)')
	wait_for_end "$job"
	check_attempt "$job" '.hint == "launch"'
	contains "$(evidence_of "$job")" /opt/python/bin/python3
}

@test "a job that ran in /tmp for want of its folder says so" {
	run_job -D /no/such/folder -o /home/user1/slurm-%j.out true
	contains "$(evidence_of "$job")" "It ran in /tmp"
}

@test "a missing library is named" { scenario 41 missing-library; }
@test "the first error is quoted beside the last" { scenario 42; }
@test "an error with no known signature is quoted" { scenario 56; }
@test "the rank is quoted, and not its launcher" { scenario 46 gpu-memory; }
@test "a program's own log is read" { scenario 55; }

@test "a log is read as its owner" {
	root sh -c 'echo "ValueError: a secret" >/tmp/private.txt; chmod 600 /tmp/private.txt'
	run_job 'sleep 4 2>mine.log; ln -sf /tmp/private.txt mine.log; exit 1'
	lacks secret user retryd why "$job"
}

@test "OK does not hide a failed step, a crashed child or a failure in a pipe" {
	for name in 43 44 57; do
		scenario "$name" hidden-failure
		lacks "Next time" user retryd why "$job"
		run ! user retryd suggest --name "$(user squeue -h -t all -j "$job" -o %j)"
	done
}

@test "nor a death that was printed to stdout, to a stdout of its own, or to a log" {
	dies='python3 -c "import time; time.sleep(2); 1 / 0"'
	started in-stdout "$dies 2>&1; echo done"
	started in-own-stdout -e /dev/null "$dies 2>&1; echo done"
	started in-log "$dies >dies.log 2>&1; echo done"
	for name in in-stdout in-own-stdout in-log; do
		collect "$name"
		check_attempt "$job" '.hint == "hidden-failure" and .quoted == ["ZeroDivisionError: division by zero"]'
	done
}

@test "a fault of the fabric or a file system is retried, whatever follows it, and one of no internet is not" {
	local -A lines=([fabric]='ib_mlx5_log.c:145  Transport retry count exceeded on mlx5_0:1/IB' [files]='cp: in.dat: Input/output error'
		[offline]='curl: (6) Could not resolve host: data.example'
		[shm]=$'ncclSystemError: System call failed.\nError while creating shared memory segment /dev/shm/nccl-a1 (size 9)')
	for name in "${!lines[@]}"; do
		started "$name" --retry=1 "echo '${lines[$name]}'; seq -f 'Please cite paper %g' 40; exit 1"
	done
	for name in fabric files; do
		job=$(<"$BATS_FILE_TMPDIR/$name")
		eventually "retryd why $job | grep 'put back'"
		check_attempt "$job" ".reason == \"NETWORK\" and .quoted == [\"${lines[$name]}\"]"
		user scancel "$job"
	done
	collect offline
	same "$(attempts "$job" '[.reason, .hint, .retried]')" '["NETWORK","offline",false]'
	collect shm
	same "$(attempts "$job" .reason)" ERROR
	contains "$(advice_of "$job")" /dev/shm
}

@test "a refusal under a ulimit that follows the job's memory is cured by more" {
	run_job --mem-per-cpu=50M --retry 'ulimit -v $((SLURM_MEM_PER_CPU * 1024)); /jobs/eat.bin 60'
	same "$(attempts "$job" .reason)" 'OOM OK'
	run_job --mem=200M --retry 'ulimit -v 50000; /jobs/eat.bin 60'
	same "$(attempts "$job" .reason)" ERROR
}

@test "a grep that finds nothing, a SIGPIPE and a helper that is killed are no failures" {
	run_job -n2 'grep nothing /etc/passwd; yes | head -n 1; python3 -c "while True: print(1)" | head -n 1
		sleep 600 & kill $!; sleep 600 & kill -9 $!; srun -n1 sleep 600 & sleep 2; kill $!; wait; echo end'
	check_attempt "$job" '.reason == "OK" and .hint == null'
	for writer in 'python3 -c "import time; time.sleep(1); print(1)"' 'Rscript -e "repeat print(1)"' \
		'node -e "for (;;) fs.writeSync(1, \"x\")"'; do
		run_job "$writer | true"
		check_attempt "$job" '.reason == "OK" and .hint == null'
	done
}

@test "a closed port is tried once more, and no node is blamed" {
	scenario 45 connection-refused
	same "$(attempts "$job" .attempt)" "1 2"
	lacks exclude user retryd why "$job"
	run_job --retry 'node -e "require(\"net\").connect(5999, \"127.0.0.1\")"'
	same "$(attempts "$job" .reason)" ERROR
}

@test "a licence is waited for" {
	scenario 47 license
	collect licensed
	same "$(attempts "$job" '.hint // .reason')" "license OK"
}

@test "an illegal instruction is not retried where all nodes are alike" {
	scenario 48 illegal-instruction
	run_job --retry 'sh -c "kill -ILL \$\$"'
	same "$(attempts "$job" .hint)" illegal-instruction
}

@test "without the kernel's help, a job that fails on reserved memory is rerun at its size under watch" {
	collect threads
	same "$(attempts "$job" '[.hint, .mem_mb, .guard]')" '["reserved-memory",400,"ulimit"] [null,400,"watch"]'
}

@test "without the kernel's help, a limit rises by what its process has reserved" {
	run_job --mem=400M --mem-guard 'python3 -c "
import time
untouched = bytes(300 << 20)
time.sleep(5)
bytearray(200 << 20)
try: bytearray(500 << 20)
except MemoryError: print(\"still guarded\")"'
	same "$output" "still guarded"
}

@test "watch refuses nothing" {
	scenario 38
	check_attempt "$job" '.guard == "watch"'
}

@test "a guarded job that fails in silence is told that the guard may be it" {
	run_job --mem=400M --mem-guard '/jobs/eat.bin 2048 0 2048 2>/dev/null'
	contains "$(advice_of "$job")" --mem-guard=watch
}

@test "Java runs with its heap full, at the budget that it is given" {
	run_job --mem=400M --mem-guard 'java -Xmx${RETRYD_MEM_BUDGET_MB}m /jobs/Fill.java'
	same "$(tail -n 1 <<<"$output")" filled
}

@test "failures from public reports get their reason and their cause" {
	# shellcheck disable=SC2046 # a list of names
	submit_scenarios $(reports)
	for name in $(reports); do scenario "$name"; done
}

@test "a stall or a timeout that kept trying to connect quotes that, and takes --retry-network" {
	collect waits
	same "$(attempts "$job" '[.reason, (.quoted | length)]')" '["STALL",1] ["OK",0]'
	collect waits-for-nothing
	same "$(attempts "$job" .reason)" STALL
	collect times-out
	same "$(attempts "$job" '[.reason, .time_limit_s]')" '["TIMEOUT",60] ["OK",60]'
	contains "$output" 'db1: Connection timed out'$'\n''retryd: '
}
