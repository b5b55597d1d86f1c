#!/usr/bin/env bats
# bats file_tags=cgroup
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster
export POLL_SECONDS=1

teardown() { reset_site; }

@test "mode=off lifts the guards of running jobs, and leaves Slurm's own limit" {
	waits='echo up; until test -e lifted; do sleep 1; done; sleep 6'
	started ulimit --mem=300M --mem-guard=50M "$waits; ulimit -d; /jobs/eat.bin 100"
	# The srun of Slurm 26.05 could not itself start under this cap.
	started step --mem=300M "srun --mem-guard=50M,vmem bash -c '$waits; /jobs/eat.bin 100'"
	started cgroup --mem=300M --mem-guard=50M,cgroup "$waits; /jobs/eat.bin 100"
	started killed --mem=100M --mem-guard=50M,cgroup "$waits; /jobs/eat.bin 400; echo went on"
	for name in ulimit step cgroup killed; do wait_for_output "$(<"$BATS_FILE_TMPDIR/$name")" up; done
	set_site mode=off
	user touch lifted
	for name in step cgroup ulimit; do
		collect "$name"
		same "$name $(slurm_state "$job")" "$name COMPLETED"
	done
	same "$output" $'up\nunlimited'
	collect killed
	contains "$output" "went on"
	output_lacks retryd
	same "$(reason_of "$job")" OOM
}

@test "mode=observe lets a job that has lost a worker run on, and says that it would have been stopped" {
	set_site mode=observe
	run_job --mem=100M '/jobs/eat.bin 400; sleep 5; echo went on'
	contains "$output" "went on"
	output_lacks retryd
	contains "$(attempt "$job" '.would_have | join(" ")')" "at a kill for memory. It would have been retried: memory 100M -> 200M"
}
