#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# A site that preempts, after a grace time.
load matrix

SLURM='printf "%s\n" PreemptType=preempt/partition_prio PreemptMode=CANCEL \
	"PartitionName=cancels Nodes=n1 PriorityTier=0 GraceTime=15" \
	"PartitionName=cancels-at-once Nodes=n1 PriorityTier=0" \
	"PartitionName=requeues Nodes=n2 PriorityTier=0 GraceTime=15 PreemptMode=REQUEUE" >>slurm.conf'

@test "preemption with GraceTime: the invariants hold" { check_invariants; }

@test "a job that exits 0 once its step is preempted is PREEMPTED, with or without retries" {
	started plain -p cancels --mem=9G 'srun sh -c "echo up; sleep 300"; exit 0'
	started traps -p cancels --mem=6G --retry 'srun sh -c "trap exit TERM; echo up; sleep 300 & wait"; exit 0'
	for name in plain traps; do wait_for_output "$(<"$BATS_FILE_TMPDIR/$name")" up; done
	run_job -w n1 --exclusive --mem=16G true
	for name in plain traps; do
		collect "$name"
		same "$(attempts "$job" .reason) $(user retryd status "$job")" "PREEMPTED failed"
	done
}

@test "a preemption uses no retry" {
	started victim -p requeues --exclusive --mem=1G --retry=1 --retry-error=same \
		'echo "run $RETRYD_ATTEMPT"; case $RETRYD_ATTEMPT in 1) sleep 300 ;; 2) exit 1 ;; esac'
	wait_for_output "$(<"$BATS_FILE_TMPDIR/victim")" 'run 1'
	run_job -w n2 true
	collect victim
	# Slurm 24.11 then takes the job for preempted once more, and runs it again by itself.
	same "$(attempts "$job" .reason | cut -d ' ' -f 1-3)" "PREEMPTED ERROR OK"
}

# is_resumed_in PARTITION DEPENDENCY
is_resumed_in() {
	started saver -p "$1" --exclusive --mem=1G --retry=0 --retry-from="$1" "cat $1 && exit; echo 1 >$1; echo up; sleep 300"
	started follower -d "$2:$(<"$BATS_FILE_TMPDIR/saver")" true
	wait_for_output "$(<"$BATS_FILE_TMPDIR/saver")" up
	run_job -w n1 true
	collect saver
	same "$(attempts "$job" '[.reason, .hint]')" '["PREEMPTED","resumed"] ["OK",null]'
	same "$(user retryd status "$job")" success
	collect follower
	same "$(reason_of "$job")" OK
}

@test "a job that saves checkpoints is resumed after a preemption that cancels it" { is_resumed_in cancels-at-once afterok; }

# From 24.05, Slurm never forgets a grace time, and calls even the last attempt PREEMPTED.
@test "it is resumed after a grace time too" { is_resumed_in cancels afterany; }

@test "a job that saves within its grace time, where Slurm requeues, finishes once and as COMPLETED" {
	started saver -p requeues --exclusive --mem=1G --retry-from=graced \
		'cat graced && exit; echo 1 >graced; srun sh -c "echo up; sleep 300"; exit 0'
	wait_for_output "$(<"$BATS_FILE_TMPDIR/saver")" up
	run_job -w n2 true
	collect saver
	same "$(attempts "$job" '[.reason, .hint]') $(slurm_state "$job")" '["PREEMPTED","resumed"] ["OK",null] COMPLETED'
}
