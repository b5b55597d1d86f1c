#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster
export POLL_SECONDS=1

teardown() { reset_site; }

@test "a static program with no stderr is seen to be refused, with the size that it asked for" {
	scenario 05c refused-allocation
	check_attempt "$job" '.confidence == "certain" and .peak_mem_mb < 20'
	# malloc adds up to 1 MiB of its own.
	between "$(attempt "$job" .refused_mb)" 2048 2049
	contains "$(evidence_of "$job")" "refused eat.bin an allocation of 2G"
}

@test "so is a request for more than the node has, with no guard" { scenario 05d refused-allocation; }

@test "so are a growing array, and under ulimit a thread's stack and a program's static data" {
	for program in 'perl -e "\$x .= q(x) x 9e6 while 1"' '/jobs/spin.bin 99' /jobs/static.bin; do
		run_job --mem=100M --mem-guard=ulimit "exec 2>/dev/null; $program"
		check_attempt "$job" '.reason == "OOM" and .confidence == "certain"'
	done
}

@test "a refusal in a step counts" {
	run_job --mem=100M --mem-guard 'srun -o /dev/null /jobs/eat.bin 200'
	check_attempt "$job" '.reason == "OOM" and .confidence == "certain"'
}

@test "a refusal that the program survives is not the cause of its end" {
	scenario 19
	output_lacks retryd
	scenario 20b
	run_job --mem=100M --mem-guard 'python3 -c "
import time
try: bytearray(2 ** 33)
except MemoryError: time.sleep(4)
exit(1)"'
	same "$(reason_of "$job")" ERROR
}

@test "words about memory do not count when the kernel refused nothing" { scenario 20c; }

@test "a child that dies silently fails the job, which is stopped if it goes on" {
	scenario 34b refused-allocation
	same "$(slurm_state "$job")" OUT_OF_MEMORY
	for script in '/jobs/eat.bin 200 2>/dev/null | cat' 'srun -o /dev/null sh -c "/jobs/eat.bin 200 | cat"'; do
		run_job --mem=100M --mem-guard "$script; sleep 600"
		same "$(reason_of "$job") $(slurm_state "$job")" "OOM OUT_OF_MEMORY"
	done
	run_job --mem=100M --mem-guard=keep-going '/jobs/eat.bin 200 2>/dev/null; sleep 3'
	same "$(reason_of "$job") $(slurm_state "$job")" "OK COMPLETED"
	contains "$output" "retryd: Warning"
}

@test "a refusal outside the job is not the job's" {
	job=$(submit --mem-guard 'echo up; until test -e refused; do sleep 1; done; exit 1')
	wait_for_output "$job" up
	user sh -c 'ulimit -d 50000; /jobs/eat.bin 100; touch refused'
	wait_for_end "$job"
	same "$(reason_of "$job")" ERROR
}

@test "witness=off takes it out of the kernel, and then a silent failure is not guessed at" {
	contains "$(root retryd check)" "witness of refused allocations is loaded"
	set_site witness=off
	restart_slurm
	prints_nothing root ls /sys/fs/bpf
	run_job --mem=400M --mem-guard '/jobs/eat.bin 2048 0 2048 2>/dev/null'
	reset_site
	restart_slurm
	same "$(reason_of "$job")" ERROR
}

# bats test_tags=needs-runtimes
@test "a refusal under the job's own ulimit is no want of memory" {
	scenario 112
	contains "$(advice_of "$job")" "Raise ulimit -v"
	run_job --mem=400M --mem-guard 'ulimit -d 50000; /jobs/eat.bin 100'
	same "$(reason_of "$job")" ERROR
	contains "$(advice_of "$job")" "Raise ulimit -d"
}

# bats test_tags=needs-runtimes
@test "a worker that is refused, and whose error its parent hides, is OOM" { scenario 110; }
