# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What a site profile loads. A profile sets any of these, and calls check_invariants in a test:
#   SLURM          shell text that is run in /etc/slurm on each host, before Slurm is restarted
#   PLUGIN         the words on our line of plugstack.conf
#   RELEASE        of Slurm, if not 24.11; MATRIX_RELEASE overrides it
#   before_slurm   a function to run before that restart, and after_slurm one to run after it

load ../cluster
load workload

export RETRYD_CLUSTER=matrix-${BATS_TEST_FILENAME##*/}

before_slurm() { :; }
after_slurm() { :; }

# set_plugstack LINE: on each host that has the file.
set_plugstack() { on_all_hosts root sh -c "echo '$1' >/etc/slurm/plugstack.conf"; }

use_plugin() { set_plugstack "optional /usr/lib/slurm/spank_retryd.so $*"; }

setup_file() {
	cluster_up --slurm "${MATRIX_RELEASE:-${RELEASE:-24.11}}" --nodes 2 3>&-
	before_slurm
	on_all_hosts change_slurm "${SLURM:-true}"
	root /testbed/wait-ready 2
	after_slurm
	use_plugin "${PLUGIN-}"
	eventually 'retryd history --limit 1'
}

teardown_file() { cluster_down; }

# As root, whom rl_enable does not throttle.
wait_for_all() { AS=root eventually "queue=\$(squeue -h -n $1) && test -z \"\$queue\""; }

# The job's attempts, by its name: "JOB.ATTEMPT" a line.
recorded_attempts() { root retryd history --name "$1" --json | jq -r '"\(.job).\(.attempt)"' | sort; }

# A job that was cancelled in the queue has one restart more than it had attempts.
started_attempts() {
	root squeue -h -r -t all -n "$1" -O JobArrayID:30,RestartCnt,State:20 |
		awk '{ for (i = 1; i <= $2 + ($3 != "CANCELLED"); i++) print $1 "." i }' | sort
}

each_attempt_is_recorded_once() {
	AS=root eventually "test \$(retryd history --name $1 --json | wc -l) -ge $(started_attempts "$1" | wc -l)" 30 || true
	diff <(started_attempts "$1") <(recorded_attempts "$1")
}

we_agree_with_slurm() {
	local job state expected
	while read -r job state; do
		case $state in
		COMPLETED) expected='ended OK success' ;;
		FAILED) expected='ended failed failed' ;;
		CANCELLED) expected='cancelled failed failed' ;;
		*) fail "job $job is $state" ;;
		esac
		same "$job $(root retryd why "$job" --json </dev/null | jq -r '"\(.state) \(if .reason == "OK" then "OK" else "failed" end)"') $(
			root retryd status "$job" </dev/null
		)" "$job $expected"
	done < <(root squeue -h -r -t all -n "$1" -o '%i %T')
}

# Each run has left a file in runs/, and printed that file's name. One that was still open is set aside.
no_output_is_lost() {
	same "$(user sh -c 'for run in runs/*; do grep -qr "${run%.attempt*}\$" asking || echo "$run"; done; ls runs | head -n 1 | wc -l')" 1
}

no_budget_is_passed() {
	same "$(user sh -c "ls runs | grep -c '^$(<"$BATS_FILE_TMPDIR/spends")\\.'")" 3
	same "$(slurm_state "$(<"$BATS_FILE_TMPDIR/spends")")" FAILED
}

check_invariants() {
	set_plugstack ''
	run_plain_jobs bare
	use_plugin "${PLUGIN-}"
	start_asking_jobs
	run_plain_jobs ours
	finish_asking_jobs

	user diff -r bare ours
	for name in ours asking; do
		each_attempt_is_recorded_once "$name"
		we_agree_with_slurm "$name"
	done
	prints_nothing root sinfo -h -R
	prints_nothing root squeue -h -n ours,asking
	no_budget_is_passed
	no_output_is_lost
	for name in cured array step stalls; do
		same "$name $(root squeue -h -r -t all -j "$(<"$BATS_FILE_TMPDIR/$name")" -o %T | uniq)" "$name COMPLETED"
	done
}
