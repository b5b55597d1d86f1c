#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# --mem-guard=auto, where the kernel refuses memory by what the job really uses.
load ../cluster
export POLL_SECONDS=1

# guarded MANNER: runs it under a cap of 270M.
guarded() { run_job --mem=300M --mem-guard "python3 /jobs/real_use.py $1"; }

@test "idle threads and large stacks do not count" {
	submit_scenarios 36 37
	scenario 36
	output_lacks retryd
	scenario 37
	check_attempt "$job" '.guard == "auto"'
	contains "$(user retryd why "$job" --all)" "Its guard was auto"
}

@test "a mapping with MAP_NORESERVE is let through, and a job that then fills it ends as OOM" {
	guarded 'maps-without-reserve 50'
	same "$output" "got it"
	guarded 'maps-without-reserve 400; true'
	check_attempt "$job" '.reason == "OOM" and .confidence == "certain"'
}

@test "nor does memory that was reserved earlier, nor what a child shares with its parent" {
	for manner in reserves forks; do
		guarded "$manner"
		same "$output" "got it"
	done
}

@test "a request that does not fit beside the job's other processes is refused, and can be caught" {
	guarded shares
	same "$(xargs <<<"$output")" "refused got it"
	same "$(reason_of "$job")" OK
}

@test "a thread's heap is refused as it grows" {
	guarded grows-in-thread
	same "$output" refused
}

@test "so is a heap that grows between requests that do not count" {
	guarded grows-between-mappings
	same "$output" refused
}

@test "an orphan is still guarded" {
	guarded is-orphaned
	same "$output" refused
}

@test "the sum goes over the job's steps" {
	run_job -n2 --mem=300M --mem-guard 'srun --exact --overlap -n1 /jobs/eat.bin 150 600 &
		until (($(ps -o rss= -C eat.bin) + 0 > 150000)); do sleep 1; done 2>/dev/null
		python3 /jobs/real_use.py asks; pkill -x eat.bin; wait'
	contains "$output" refused
}

@test "one request above the cap is refused, the job is told of watch, and watch lets it through" {
	run_job --mem=400M --mem-guard 'python3 -c "bytes(800 << 20)"'
	same "$(reason_of "$job")" OOM
	contains "$output" --mem-guard=watch
	run_job --mem=400M --mem-guard=watch 'python3 -c "bytes(800 << 20)"'
	same "$(reason_of "$job")" OK
}

@test "no other job and no other process of its owner is refused anything" {
	full=$(submit --mem=100M --mem-guard '/jobs/eat.bin 80 600')
	eventually 'pgrep -x eat.bin'
	same "$(user python3 /jobs/real_use.py asks)" "got it"
	run_job --mem=300M 'python3 /jobs/real_use.py asks'
	same "$output" "got it"
	user scancel "$full"
	wait_for_end "$full"
}

@test "nothing is refused once the job's slurmstepd has died" {
	job=$(submit --mem=100M --mem-guard 'echo $PPID up; until test -e go-$SLURM_JOB_ID; do sleep 0.2; done
		python3 -c "bytes(800 << 20)"; echo ended $?')
	wait_for_output "$job" up
	root kill -KILL "$(output_of "$job" | cut -d ' ' -f 1)"
	user touch "go-$job"
	wait_for_output "$job" ended
	contains "$(output_of "$job")" "ended 0"
	user scancel "$job"
	wait_for_end "$job"
}

# bats test_tags=needs-runtimes
@test "Java runs with its heap full, at the budget that it is given" {
	run_job --mem=400M --mem-guard 'java -Xmx${RETRYD_MEM_BUDGET_MB}m /jobs/Fill.java'
	same "$output" filled
}
