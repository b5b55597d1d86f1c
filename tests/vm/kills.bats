#!/usr/bin/env bats
# bats file_tags=cgroup
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster
export POLL_SECONDS=1

teardown() {
	restore_slurm
	root swapoff -a
}

@test "a job that grows past --mem with no guard is OOM for certain, with its peak" {
	scenario 03
	check_attempt "$job" '.confidence == "certain" and .peak_mem_mb >= 95 and .peak_mem_mb <= 101'
	same "$(tail -n 1 <<<"$output")" "retryd: Next time ask for --mem=200M"
}

@test "a kill for memory takes no second process with it on our account" {
	user bash -c 'for _ in {1..8}; do
		sbatch -Q -o survivors.out --open-mode=append -J survivor --dependency=singleton --mem=100M --wrap "/jobs/eat.bin 200; echo went on"
	done'
	eventually 'queue=$(squeue -h -n survivor) && test -z "$queue"'
	same "$(user grep -cx 'went on' survivors.out)" 8
}

@test "exit 137 with memory to spare is ERROR for certain" {
	scenario 10a
	check_attempt "$job" '.confidence == "certain"'
}

@test "a kill that the script hides behind exit 0 or exit 2 is OOM" {
	scenario 11b
	same "$(user retryd status "$job")" failed
	check_attempt "$job" '.exit_code == 0'
	scenario 12
	check_attempt "$job" '.exit_code == 2'
}

@test "a killed step is named, with advice for its own --mem" {
	scenario 14
	contains "$(evidence_of "$job")" "of step 1 on n1"
	contains "$(advice_of "$job")" "srun --mem=200M"
}

@test "processes that each fit the guard, and together pass --mem, are OOM" { scenario 16; }

@test "filling /dev/shm says shared memory" {
	scenario 17 shared-memory
	contains "$(evidence_of "$job")" "shared memory"
}

@test "shared memory that is taken between two samples, and goes with the kill, is named too" {
	for pause in 0 2; do
		run_job --mem=100M "exec 3>/dev/shm/quick; rm /dev/shm/quick; sleep $pause; exec fallocate -l 400M /dev/fd/3"
		check_attempt "$job" '.reason == "OOM" and .hint == "shared-memory"'
	done
	run_job --mem=100M '/jobs/eat.bin 400'
	check_attempt "$job" '.reason == "OOM" and .hint == null'
}

@test "page cache is not counted as need" {
	scenario 18
	between "$(attempt "$job" .peak_mem_mb)" 1 30
}

@test "a spike of several processes between samples counts" {
	run_job --mem=400M 'sleep 3; for _ in 1 2 3; do /jobs/eat.bin 60 1 & done; wait; sleep 3'
	between "$(attempt "$job" .peak_mem_mb)" 165 200
}

@test "a kill in bare srun or under salloc is OOM, and the user is told" {
	run ! user srun -Q -J bare --mem=100M /jobs/eat.bin 400
	contains "$output" "retryd: Next time ask for --mem=200M"
	eventually "retryd history --name bare | grep OOM"
	run ! user salloc -Q -J allocated --mem=100M srun /jobs/eat.bin 400
	contains "$output" "retryd: Next time ask for --mem=200M"
	eventually "retryd history --name allocated | grep OOM"
}

@test "the whole node running out of memory is not the job's fault" {
	submit_scenarios 31
	fill_node "$(<"$BATS_FILE_TMPDIR/31")"
	scenario 31 node-memory
	lacks --mem= advice_of "$job"
}

@test "a frozen job is not stalled" {
	job=$(submit --stall-limit=10s 'echo up; timeout 25 sha256sum /dev/zero; true')
	wait_for_output "$job" up
	root scontrol suspend "$job"
	# By the time that a later job with a longer limit has stalled, this one would have too.
	wait_for_end "$(submit --stall-limit=14s 'sleep 600')"
	root scontrol resume "$job"
	wait_for_end "$job"
	same "$(reason_of "$job")" OK
}

@test "with swap on, what is swapped out counts as need, and the cgroup mode still caps" {
	root sh -c 'mkswap -q /dev/spare-disk; swapon /dev/spare-disk'
	change_slurm 'echo AllowedSwapSpace=300 >>cgroup.conf'
	run_job --mem=100M '/jobs/eat.bin 200 3'
	check_attempt "$job" '.reason == "OK" and .peak_mem_mb >= 190 and .peak_mem_mb <= 240'
	run_job --mem=100M --mem-guard=cgroup '/jobs/eat.bin 200 3'
	same "$(reason_of "$job")" OOM
}

@test "a kill by the kernel is retried with more memory, guarded or not, and the dependent waits" {
	started plain --mem=100M --retry '/jobs/eat.bin 150; exit 0'
	started guarded --mem=100M --mem-guard=cgroup --retry '/jobs/eat.bin 150; exit 0'
	started capped --mem=50M --mem-guard=cgroup --retry-oom=max-mem=60M '/jobs/eat.bin 150; exit 0'
	started dependent --dependency="afterok:$(<"$BATS_FILE_TMPDIR/guarded")" --kill-on-invalid-dep=yes 'echo ran'
	for name in plain guarded; do
		collect $name
		same "$(attempts "$job" '[.reason, .mem_mb]')" '["OOM",100] ["OK",200]'
	done
	collect capped
	same "$(attempts "$job" .mem_mb) $(slurm_state "$job")" "50 60 OUT_OF_MEMORY"
	collect dependent
	same "$output" ran
}

@test "the process that was killed is named" {
	run_job --mem=100M '/jobs/eat.bin 200 | cat'
	contains "$(evidence_of "$job")" "killed was eat.bin"
}
