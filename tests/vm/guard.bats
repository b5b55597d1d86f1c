#!/usr/bin/env bats
# bats file_tags=cgroup
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster
export POLL_SECONDS=1

# The sleep is a worker that waits for the others, as all three can be refused at the same moment.
WORKERS='for _ in 1 2 3; do /jobs/eat.bin 100 ${HOLD:-600} & done; sleep ${HOLD:-600} & wait; echo went on'

teardown() { restore_slurm; }

stopped_for_memory() {
	output_lacks "went on"
	same "$(slurm_state "$job")" OUT_OF_MEMORY
	check_attempt "$job" '.reason == "OOM" and .confidence == "certain" and (.evidence | join(" ") | contains("stopped the whole job"))'
}

@test "one lost worker stops a guarded job, and afterok does not run" {
	submit_scenarios 11a
	dependent=$(submit --dependency="afterok:$(<"$BATS_FILE_TMPDIR/11a")" --kill-on-invalid-dep=yes true)
	scenario 11a
	output_lacks "all workers returned"
	stopped_for_memory
	wait_for_end "$dependent"
	same "$(slurm_state "$dependent")" CANCELLED
}

@test "a script that exits 0 before the guard has looked is no success, and afterok does not run" {
	job=$(submit --hold --mem=200M --mem-guard '/jobs/eat.bin 120 600 & first=$!
		until test "$(awk "/^RssAnon/ { print \$2 }" /proc/$first/status)" -ge 122880; do sleep 0.2; done
		/jobs/eat.bin 100; kill $first; exit 0')
	dependent=$(submit --dependency="afterok:$job" --kill-on-invalid-dep=yes true)
	user scontrol release "$job"
	wait_for_end "$job"
	wait_for_end "$dependent"
	same "$(reason_of "$job")" OOM
	same "$(slurm_state "$job")" OUT_OF_MEMORY
	same "$(slurm_state "$dependent")" CANCELLED
}

@test "a pool that would wait for ever is stopped" {
	scenario 13a
	stopped_for_memory
}

@test "keep-going lets the job go on, and the reason is still OOM" {
	run_job --mem=200M --mem-guard=keep-going "HOLD=5; $WORKERS"
	contains "$output" "went on"
	same "$(reason_of "$job")" OOM
}

@test "a kill in one step stops the script and the other steps" {
	run_job -n2 --mem=400M --mem-guard "trap '' TERM; srun --exact -n1 --mem=50M sleep 600 &
		srun --exact -n1 --mem=200M bash -c '${WORKERS%;*}'; echo went on; wait"
	stopped_for_memory
}

@test "a step's own guard stops that step only" {
	run_job --mem=200M "srun --mem-guard bash -c '${WORKERS%;*}'; echo step ended"
	contains "$output" "step ended"
	same "$(reason_of "$job")" OOM
}

@test "the cgroup mode caps the sum, below Slurm's own limit" {
	run_job --mem=1G --mem-guard=200M,cgroup "ulimit -d; $WORKERS"
	contains "$output" unlimited
	contains "$output" "Next time ask for --mem-guard=400M,cgroup"
	stopped_for_memory
	between "$(attempt "$job" .peak_mem_mb)" 150 201
}

@test "the cgroup mode caps the sum over steps, and later steps still start" {
	run_job -n3 --mem=900M --mem-guard=200M,cgroup 'srun -n1 echo first step
		for _ in 1 2 3; do srun --exact -n1 --mem=300M /jobs/eat.bin 100 600 & done; wait; echo went on'
	contains "$output" "first step"
	stopped_for_memory
}

@test "the cgroup mode never raises Slurm's own limit" {
	change_slurm 'echo AllowedRAMSpace=50 >>cgroup.conf'
	run_job --mem=400M --mem-guard=cgroup '/jobs/eat.bin 300; sleep 600'
	stopped_for_memory
	between "$(attempt "$job" .peak_mem_mb)" 150 201
}

@test "the cgroup mode works where Slurm does not constrain memory, and exit 0 is no success" {
	change_slurm 'sed -i /^Constrain/d cgroup.conf'
	run_job --mem=100M --mem-guard=cgroup '/jobs/eat.bin 300; exit 0'
	stopped_for_memory
}

@test "the cgroup mode works where Slurm makes no cgroups, and leaves none behind" {
	change_slurm "$NO_CGROUPS"
	run_job --mem=200M --mem-guard=cgroup "$WORKERS"
	stopped_for_memory
	# Without cgroups, Slurm loses track of an orphan.
	run_job --mem=200M --mem-guard=cgroup 'setsid -f sleep 612; until pgrep -xf "sleep 612"; do sleep 0.1; done'
	prints_nothing root find /sys/fs/cgroup -type d -path '*/retryd/job_*'
	run ! root pgrep -xf 'sleep 612'
}

@test "it all works with an extern step, and with callbacks that run in clones" {
	change_slurm 'echo PrologFlags=contain >>slurm.conf; sed -i s/config_overrides/\&,contain_spank/ slurm.conf'
	run_job --mem=200M --mem-guard=cgroup --start-jitter=1s "srun true; $WORKERS"
	stopped_for_memory
	check_attempt "$job" '.jitter_ms != null and .peak_mem_mb > 150'
}

@test "scancel ends the jitter under cgroup tracking" {
	job=$(submit --start-jitter=5m-6m 'touch started-$SLURM_JOB_ID')
	eventually 'pgrep -x retryd-jitter'
	user scancel "$job"
	wait_for_end "$job"
	run ! user test -e "started-$job"
	check_attempt "$job" '.reason == "CANCELLED" and .signal == 15'
}

@test "the agent is in none of the job's cgroups" {
	job=$(submit --mem=100M 'cat /proc/self/cgroup; echo up; sleep 600')
	wait_for_output "$job" up
	run -0 root cat "/proc/$(root pgrep -f "retryd-agent job $job\$")/cgroup"
	user scancel "$job"
	contains "$(output_of "$job")" /step_batch
	output_lacks /step_batch
	output_lacks "/job_$job"
}

@test "a journal that cannot be written neither blinds the guard nor loses the evidence" {
	root sh -c 'mkdir -p /var/lib/retryd-agent; mount -t tmpfs -o ro closed /var/lib/retryd-agent'
	job=$(submit --mem=200M --mem-guard "$WORKERS")
	wait_for_end "$job"
	root umount /var/lib/retryd-agent
	output=$(output_of "$job")
	stopped_for_memory
}
