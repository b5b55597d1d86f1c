#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The scenarios that need no cgroups. Each checks its reason; the rest is what else it must show.
load ../cluster

setup_file() {
	submit_scenarios 06 07 08 09b 23 35
	# Several, as srun's own SIGKILL to the step races with the explanation.
	user sh -c 'for i in 1 2 3 4 5 6; do setsid -f srun -t1 sleep 600 </dev/null >bare-$i.out 2>&1; done' 3>&- 4>&-
}

@test "exit 0 is OK, with its run time and peak" {
	run_job --mem=400M '/jobs/eat.bin 100 2'
	check_attempt "$job" '.reason == "OK" and .confidence == "certain" and .exit_code == 0 and .signal == null'
	between "$(attempt "$job" .peak_mem_mb)" 100 115
	between "$(attempt "$job" .elapsed_s)" 2 30
	scenario 01
}

@test "a program's own failure is ERROR, with its exit code or signal" {
	scenario 02a
	check_attempt "$job" '.exit_code == 1'
	scenario 02b
	check_attempt "$job" '.exit_code == 127'
	scenario 02c
	check_attempt "$job" '.signal == 11 and .exit_code == null'
	scenario 02d
	check_attempt "$job" '.signal == 6'
	output_lacks retryd
}

outgrows_guard() {
	scenario "$1"
	contains "$output" "$2"
	contains "$(tail -n 1 <<<"$output")" "retryd: Next time ask for --mem="
}

@test "C outgrows the guard" { outgrows_guard 04a "malloc: Cannot allocate memory"; }
@test "C++ outgrows the guard" { outgrows_guard 04b std::bad_alloc; }
@test "Python outgrows the guard" { outgrows_guard 04c MemoryError; }
@test "NumPy outgrows the guard" { outgrows_guard 04d "Unable to allocate"; }
@test "R outgrows the guard" { outgrows_guard 04e "cannot allocate vector"; }
@test "Perl outgrows the guard" { outgrows_guard 04f "Out of memory"; }

@test "Java outgrows the guard" {
	outgrows_guard 04g "java started"
	[[ $output == *OutOfMemoryError* || $output == *"insufficient memory"* ]]
}

@test "one request far above the guard is OOM, and the advice covers its size" {
	scenario 05a
	check_attempt "$job" '.peak_mem_mb < 100 and (.evidence | join(" ") | contains("8.00 GiB"))'
	same "$(tail -n 1 <<<"$output")" "retryd: Next time ask for --mem=10G"
	scenario 05b
}

@test "a separate stderr file gets the explanation" {
	run_job -e stderr.txt --mem=100M --mem-guard '/jobs/eat.bin 200'
	no_output
	contains "$(user cat stderr.txt)" "ran out of memory"
}

@test "exit 137 and kill -9 are not taken for memory" {
	scenario 10a
	scenario 10b
}

@test "scancel is CANCELLED" { scenario 09a; }

@test "a job cancelled in the queue is CANCELLED, with no attempts" {
	job=$(submit --hold true)
	user scancel "$job"
	same "$(user retryd why "$job" --json | jq -c '[.reason, .attempts]')" '["CANCELLED",[]]'
}

@test "bare srun and salloc are recorded" {
	run ! user srun -Q -J bare sh -c 'exit 4'
	run ! user salloc -Q -J stepless sh -c 'exit 5'
	eventually 'retryd history --name stepless | grep ERROR'
	same "$(user retryd history --name bare --json | jq -c '[.reason, .exit_code]')" '["ERROR",4]'
	same "$(user retryd history --name stepless --json | jq -c '[.exit_code, .peak_mem_mb]')" '[5,null]'
}

@test "a refusal that is caught is OK, with no warning" {
	scenario 19
	output_lacks retryd
}

@test "words about memory that are only data, or that another error follows, are not OOM" {
	scenario 20a
	scenario 20b
}

@test "a child that dies of the guard's refusal fails the job, though the script exits 0" {
	scenario 34a refused-allocation
	same "$(slurm_state "$job")" OUT_OF_MEMORY
}

@test "running out of GPU memory says that --mem will not help" {
	scenario 21 gpu-memory
	contains "$(advice_of "$job")" "more --mem will not help"
}

@test "a small fixed Java heap says to raise -Xmx, and a large one is OOM" {
	scenario 22 heap-limit
	contains "$(advice_of "$job")" "Raise Java's -Xmx"
	run_job --mem=400M 'java -Xmx300m /jobs/Grow.java'
	same "$(reason_of "$job")" OOM
}

@test "a closed connection is likely NETWORK" {
	scenario 28
	check_attempt "$job" '.confidence == "likely"'
}

@test "a full disk says so" {
	scenario 32 disk-full
	contains "$(advice_of "$job")" "A disk is full"
}

@test "a requeue by hand is PREEMPTED, and the next attempt is the second" {
	run_job '[[ $SLURM_RESTART_COUNT ]] || { scontrol requeue $SLURM_JOB_ID; sleep 600; }'
	same "$(user retryd why "$job" --json | jq -c '.attempts | map([.attempt, .reason])')" '[[1,"PREEMPTED"],[2,"OK"]]'
}

@test "a spike between samples counts in the peak, with no cgroups" {
	run_job --mem=400M 'sleep 2.2; /jobs/eat.bin 200; sleep 1'
	between "$(attempt "$job" .peak_mem_mb)" 195 215
}

@test "scancel just before the limit is CANCELLED" { scenario 09b; }

@test "sleeping past the limit is TIMEOUT, and the job is told what to ask for" {
	scenario 06 idle
	contains "$output" "retryd: Job $job ran out of time"
	contains "$(tail -n 1 <<<"$output")" "Next time ask for --time=2:00"
	output_lacks --exclude
	check_attempt "$job" '.time_limit_s == 60 and .elapsed_s >= 60 and .confidence == "certain"'
}

@test "computing past the limit is TIMEOUT" {
	scenario 07 cpu-bound
	contains "$(tail -n 1 <<<"$output")" "--time=2:00"
}

@test "trapping SIGTERM at the limit and exiting 0 is still TIMEOUT" {
	scenario 08
	check_attempt "$job" '.exit_code == 0'
}

@test "sixteen busy threads on one CPU are advised more CPUs" {
	scenario 23 too-few-cpus
	contains "$(tail -n 1 <<<"$output")" "--cpus-per-task=16"
}

@test "a pool that hangs after a worker's refused allocation is OOM, not TIMEOUT" {
	scenario 35
	same "$(slurm_state "$job")" TIMEOUT
}

@test "a bare srun that runs out of time is told so" {
	eventually 'test $(cat bare-*.out | grep -c "task 0") = 6 && ! pgrep -x srun'
	same "$(user sh -c 'cat bare-*.out' | grep -c "ran out of time")" 6
}
