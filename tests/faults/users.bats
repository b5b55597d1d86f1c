#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What one user cannot do to the daemon, to root or to another user.
load ../cluster

teardown() { reset_site; }

unharmed_by() {
	crowd "$1"
	run_job true
	same "$(reason_of "$job")" OK
	lacks "job $job: the daemon" root cat /var/log/slurm/slurmd.log
	AS=user2 run -3 user retryd history
	calm_down
	contains "$output" "too many connections"
}

@test "one user's idle connections keep out only that user" { unharmed_by idle; }
@test "so do slow ones" { unharmed_by slow; }
@test "so does a flood of questions" { unharmed_by flood; }

@test "a forged environment changes neither whose job it is, nor what root runs or reads" {
	user sh -c 'echo "spool = $HOME/trap" >evil.conf; echo "socket = $HOME/trap.sock" >>evil.conf'
	job=$(AS=user1 user sbatch --parsable --wrap 'srun true; exit 1' \
		--export=ALL,SLURM_JOB_UID=2002,SLURM_JOB_USER=user2,SLURM_JOB_ID=1,SLURMD_NODENAME=n9,SLURM_CLUSTER_NAME=other,RETRYD_CONF=/home/user1/evil.conf,LD_DEBUG=libs,LD_DEBUG_OUTPUT=/home/user1/trap)
	wait_for_end "$job"
	same "$(user retryd why "$job" --json | jq -c '[.user, .reason, .attempts[0].nodes]')" '["user1","ERROR","n1"]'
	prints_nothing user find . -name 'trap*' -user root
}

@test "forged notes to the node pass no ceiling" {
	set_site max-mem-guard=50% max-retry=1
	run_job --mem=100M 'export SLURM_SPANK_RETRYD_OPTIONS="mem-guard=100% retry=9 $(printf "%%n%.0s" {1..50})" SLURM_SPANK_RETRYD_PARENT_CAP=-1
		srun sh -c "ulimit -d"'
	# srun passes on stdout and stderr in no fixed order.
	same "$(grep -v ^retryd: <<<"$output")" 51200
	same "$(attempts "$job" .reason)" OK
}

@test "a step that claims to end its job cannot touch another's history" {
	theirs=$(AS=user2 submit false)
	wait_for_end "$theirs"
	run_job "SLURM_SPANK_RETRYD_SOLE_STEP=1 SLURM_SPANK_RETRYD_JOB=$theirs srun true"
	same "$(AS=user2 attempts "$theirs" .reason)" ERROR
}
