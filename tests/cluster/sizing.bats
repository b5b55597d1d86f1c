#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

setup_file() {
	started too-small --array=1-100%8 --mem=20M --mem-guard --retry-oom=mem=x2,siblings '/jobs/eat.bin 20'
	started too-short --array=1-6%3 --time=1 --retry-timeout=siblings -J short 'sleep 600'
}

suggested() { user retryd suggest --json "${@:2}" | jq -r "$1"; }
failed_tasks() { user retryd why "$1" --json | jq -s 'map(select(.attempts[0].reason != "OK")) | length'; }

@test "with no history suggest says so, and sbatch still works" {
	run --separate-stderr -1 user retryd suggest --name nothing
	no_output
	contains "${stderr-}" "no history"
	user sh -c 'sbatch $(retryd suggest --name nothing) --wrap true'
	run -2 user retryd suggest
}

@test "what is suggested fits the next run under the guard, and why gives the same" {
	user tee align.sh <<<$'#!/bin/sh\n#SBATCH -J align --mem=2G --time=1:00:00\n/jobs/eat.bin 200 1'
	for _ in 1 2 3; do generous=$(user sbatch --parsable --wait align.sh); done
	run_job -J align false
	AS=user2 run_job -J align --mem=2G '/jobs/eat.bin 600 1'
	same "$(suggested '[.runs, .time_limit_s] | @sh' --name align)" "3 600"
	between "$(suggested .mem_mb --name align)" 223 280
	job=$(user sh -c 'sbatch --parsable --mem-guard $(retryd suggest --name align) align.sh')
	wait_for_end "$job"
	check_attempt "$job" '.reason == "OK" and .mem_mb < 280'
	run --separate-stderr -0 user retryd suggest --name align
	contains "${stderr-}" "rests on 4 runs"
	same "$(user retryd why "$generous" | tail -n 1)" "Next time ask for $output"
	same "$(user retryd why "$generous" --json | jq -r .ask)" "$output"
	lacks "Next time" user retryd why "$job"
}

@test "advice from one short run has floors, and is never below a size that was refused" {
	run_job -J brief --mem=1G --time=2:00:00 true
	same "$(suggested '.options | join(" ")' --name brief)" "--mem=100M --time=10:00"
	run_job -J refused --mem=800M --mem-guard 'Rscript -e "try(x <- lapply(1:12, function(i) numeric(1e7) + i))"'
	same "$(reason_of "$job")" OK
	between "$(suggested .mem_mb --name refused)" 801 1600
}

@test "an OOM is a lower bound, until a run has been measured" {
	run_job --retry-key=bound --mem=100M --mem-guard '/jobs/eat.bin 120 1'
	same "$(suggested '[.runs, .lower_bounds, .mem_mb] | @sh' --key bound)" "1 1 200"
	contains "$(advice_of "$job")" --mem=200M
	run_job --retry-key=bound --mem=4G --mem-guard '/jobs/eat.bin 120 1'
	between "$(suggested .mem_mb --key bound)" 134 190
}

@test "memory that the guard counts and the job never touches is allowed for" {
	script='python3 -c "import mmap, time; held = mmap.mmap(-1, 300 << 20, mmap.MAP_PRIVATE); time.sleep(1.5)"'
	run_job -J sparse --mem=2G --mem-guard "$script"
	run_job -J sparse --mem-guard "$(suggested '.options[0]' --name sparse)" "$script"
	check_attempt "$job" '.reason == "OK" and .mem_mb < 500'
}

@test "of 100 tasks that are all too small, run 8 at a time, at most 20 fail" {
	job=$(<"$BATS_FILE_TMPDIR/too-small")
	wait_for_end "$job"
	same "$(reason_of "$job")" OK
	between "$(failed_tasks "$job")" 3 20
	contains "$(attempts "$job" .action)" "memory 20M -> 40M, and so for the tasks that are waiting"
}

@test "a guard given as a size grows with the siblings, and one outlier raises nobody" {
	fixed=$(submit --array=1-12%2 --mem=20M --mem-guard=18M --retry-oom=siblings '/jobs/eat.bin 20')
	outlier=$(submit --array=1-8%2 --mem=20M --mem-guard --retry-oom=siblings '/jobs/eat.bin $((SLURM_ARRAY_TASK_ID == 1 ? 20 : 4))')
	wait_for_end "$fixed,$outlier"
	between "$(failed_tasks "$fixed")" 3 5
	same "$(attempts "$outlier" .mem_mb | xargs)" "20 40 20 20 20 20 20 20 20"
	run ! submit --retry-error=siblings true
}

@test "siblings learn from timeouts too, and a TIMEOUT is a lower bound" {
	job=$(<"$BATS_FILE_TMPDIR/too-short")
	eventually "squeue -h -j $job -r -o %K,%l | grep -x 6,2:00"
	user scancel "$job"
	same "$(suggested '[.lower_bounds, .time_limit_s] | @sh' --name short)" "3 120"
}
