#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The kernel's log is real. The GPUs are stand-ins, and the test writes their Xid lines.
load ../cluster
export POLL_SECONDS=1

setup_file() {
	root cp /etc/slurm/gres.conf /tmp
	change_slurm '/testbed/service stop slurmctld; /testbed/add-gpus; rm /var/lib/slurm/slurmctld/node_state*'
}

teardown_file() {
	root sh -c '/testbed/service stop slurmctld; rm /dev/nvidia* /var/lib/slurm/slurmctld/node_state*; cp /tmp/gres.conf /etc/slurm'
	restore_slurm
}

log_xid() { root sh -c "echo 'NVRM: Xid (PCI:0000:$1:00): $2, pid=1, name=python, the rest' >/dev/kmsg"; }

# fail_after BUS XID: two jobs fail without a word, one on each GPU, after that was logged.
fail_after() {
	for gpu in 0 1; do
		started "$gpu" --gres=gpu:1 'echo up; until test -e fail-$SLURM_JOB_ID; do sleep 1; done; exit 1'
		wait_for_output "$(<"$BATS_FILE_TMPDIR/$gpu")" up
	done
	AS=root eventually 'test "$(find /run/retryd -name "gpu-[01]" | wc -l)" = 2'
	${BEFORE_XID-}
	log_xid "$@"
	user touch "fail-$(<"$BATS_FILE_TMPDIR/0")" "fail-$(<"$BATS_FILE_TMPDIR/1")"
}

@test "an Xid of the hardware fails the job that had that GPU, and no other (stand-in)" {
	fail_after 3c 79
	collect 1
	check_attempt "$job" '.reason == "NODE_FAIL" and .hint == "gpu-fault" and .confidence == "certain"'
	contains "$(evidence_of "$job")" "GPU 1 (Stand-in GPU, PCI 0000:3c:00, GPU-stand-in-1) logged Xid 79"
	collect 0
	same "$(reason_of "$job")" ERROR
	contains "$(user retryd nodes)" "n1: suspect"
	root retryd nodes --clear n1
}

@test "an Xid that a program can cause accuses no node, nor does one from before the job (stand-in)" {
	log_xid 3c 48
	fail_after 3b 31
	collect 0
	same "$(reason_of "$job")" ERROR
	contains "$(evidence_of "$job")" "Xid 31"
	collect 1
	same "$(reason_of "$job")" ERROR
	nodes=$(user retryd nodes --json)
	prints_nothing jq 'select(.gpu_faults > 0)' <<<"$nodes"
}

@test "an Xid is still the job's after slurmd has started anew, as on scontrol reconfigure (stand-in)" {
	BEFORE_XID='service restart slurmd' fail_after 3b 109
	collect 0
	contains "$(evidence_of "$job")" "GPU 0 (Stand-in GPU, PCI 0000:3b:00, GPU-stand-in-0) logged Xid 109"
	same "$(reason_of "$job")" NODE_FAIL
	root retryd nodes --clear n1
}
