#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

SHOW='echo $RETRYD_MEM_LIMIT_MB $RETRYD_MEM_BUDGET_MB $RETRYD_MEM_BUDGET_PER_CPU_MB $(ulimit -d) $(ulimit -v)'

@test "the default is a data limit of 90% of --mem, with a budget of 75% of that" {
	run_job --mem=1000M -c2 --mem-guard "$SHOW"
	same "$output" "900 675 337 921600 unlimited"
}

@test "vmem limits the address space instead" {
	run_job --mem=1000M --mem-guard=50%,vmem "$SHOW"
	same "$output" "500 375 375 unlimited 512000"
}

@test "a job cannot raise its cap" {
	run_job --mem=1000M --mem-guard=ulimit 'ulimit -d unlimited; ulimit -d'
	contains "$output" 921600
}

@test "it follows --mem-per-cpu" {
	run_job --mem-per-cpu=250M -c4 --mem-guard "$SHOW"
	same "$output" "900 675 168 921600 unlimited"
}

@test "it follows the partition's default" {
	run_job -c2 --mem-guard=50% "$SHOW"
	same "$output" "128 96 48 131072 unlimited"
}

@test "--mem=0 is the whole node" {
	run_job --mem=0 --mem-guard=50% 'echo $RETRYD_MEM_LIMIT_MB'
	same "$output" $(($(user sinfo -h -o %m) / 2))
}

@test "each task of an array has its cap" {
	job=$(submit --array=1-2 --mem=200M --mem-guard 'ulimit -d')
	wait_for_end "$job"
	same "$(output_of "${job}_1") $(output_of "${job}_2")" "184320 184320"
}

@test "a step inherits the guard, over its own --mem if it has one" {
	run_job --mem=1000M --mem-guard "srun bash -c '$SHOW'; srun --mem=200M bash -c '$SHOW'"
	same "$output" $'900 675 675 921600 unlimited\n180 135 135 184320 unlimited'
}

@test "a step can change the guard, or turn it off" {
	run_job --mem=1000M --mem-guard=10% "srun --mem-guard=80% bash -c '$SHOW'; srun --mem-guard=off bash -c '$SHOW'"
	same "$output" $'800 600 600 819200 unlimited\nunlimited unlimited'
}

@test "per-task shares the cap among the tasks" {
	run_job -n4 --mem=1000M --mem-guard=80%,per-task 'ulimit -d; srun -n2 sh -c "ulimit -d"'
	same "$output" $'204800\n409600\n409600'
}

@test "bare srun and salloc are guarded" {
	same "$(user srun -Q --mem=100M --mem-guard sh -c 'ulimit -d')" 92160
	same "$(user salloc -Q --mem=100M --mem-guard srun sh -c 'ulimit -d')" 92160
}

@test "a size above the allocation is lowered, and the job is told" {
	run_job --mem=100M --mem-guard=1G 'ulimit -d'
	contains "$output" "retryd: --mem-guard is lowered to 100M"
	contains "$output" 102400
}

@test "a lower limit of the user's own still holds" {
	job=$(user bash -c "ulimit -S -d 80000; sbatch --parsable --mem=1G --mem-guard --wrap 'ulimit -d'")
	wait_for_end "$job"
	same "$(output_of "$job")" 80000
}

@test "a cap below what slurmstepd itself uses still starts the script" {
	for guard in 8M 32M,vmem; do
		run_job --mem-guard=$guard 'echo started'
		same "$output" started
	done
}

@test "Java and Node start under the default mode" {
	run_job --mem=512M --mem-guard --retry=1 'java -Xmx200m /jobs/Grow.java once; node -p "\"node started\""'
	# Newer ones reserve 512 MiB at once, which the fallback counts.
	(($(user node -p 'parseInt(process.versions.node)') < 22)) && expected='["OK",512]' || expected='["reserved-memory",512] ["OK",512]'
	same "$(attempts "$job" '[.hint // .reason, .mem_mb]')" "$expected"
	contains "$output" $'java started\nnode started'
}

@test "Java starts under the default mode with its own choice of heap" {
	run_job --mem=512M --mem-guard 'java /jobs/Grow.java once'
	contains "$output" 'java started'
}

@test "the cgroup mode says so where there are no cgroups, and the job runs" {
	run_job --mem-guard=cgroup 'echo ran'
	contains "$output" "retryd: --mem-guard could not be set"
	contains "$output" ran
	check_attempt "$job" '.reason == "OK" and .guard_mb == null'
}
