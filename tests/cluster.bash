# shellcheck shell=bash
# What bats tests do on the cluster that is up. Tests run on the host; jobs run as user1.

bats_require_minimum_version 1.8.0

TOP=$(readlink -f "$BATS_TEST_DIRNAME/../..")
# shellcheck source=tests/testbed/cluster.sh
. "$TOP/tests/testbed/cluster.sh"

user() { cluster_run --user "${AS:-user1}" -- "$@"; }
root() { cluster_run --user root -- "$@"; }
service() { root /testbed/service "$@"; }

# submit [SBATCH_OPTION]... SCRIPT_TEXT: prints the job's id.
submit() {
	printf '#!/bin/bash\n%s\n' "${!#}" | user sbatch --parsable "${@:1:$#-1}"
}

# Polls inside the cluster: eventually SHELL_TEXT [SECONDS].
eventually() {
	user timeout "${2:-200}" sh -c "until $1; do sleep ${POLL_SECONDS:-0.2}; done" >/dev/null 2>&1 ||
		fail "never came true: $1"
}

wait_for_start() { eventually "test -e slurm-$1.out"; }
wait_for_output() { eventually "grep -q '$2' slurm-$1.out"; }
wait_for_end() { eventually "queue=\$(squeue -h -j $1) && test -z \"\$queue\""; }

# Runs a job to its end, and leaves its id in $job and its output in $output.
run_job() {
	job=$(submit "$@")
	wait_for_end "$job"
	output=$(output_of "$job")
}

output_of() { user cat "slurm-$1.out"; }
slurm_state() { user squeue -h -t all -j "$1" -o %T; }
reason_of() { user retryd why "$1" --reason; }

# attempt JOB JQ_FILTER: of the job's latest attempt.
attempt() { user retryd why "$1" --json | jq -r ".attempts[-1] | $2"; }

fail() {
	printf '%s\n' "$*" >&2
	return 1
}

same() { [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"; }
contains() { [[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"; }
lacks() { [[ $1 != *"$2"* ]] || fail "'$2' is in: $1"; }
between() { (($2 <= $1 && $1 <= $3)) || fail "$1 is not from $2 to $3"; }

# check_attempt JOB JQ_CONDITION
check_attempt() {
	[[ $(attempt "$1" "$2") == true ]] || fail "not so: $2"$'\n'"$(attempt "$1" .)"$'\n'"$(output_of "$1" | tail)"
}

# Slow scenarios are submitted together, and checked one by one.
submit_scenarios() {
	local name
	for name; do
		user sh -c "sbatch --parsable /jobs/scenarios/$name-*.sh" >"$BATS_FILE_TMPDIR/$name"
	done
}

# Waits for a scenario, checks the reason that its file is named for, and sets $job and $output.
scenario() {
	local file=("$TOP/tests/jobs/scenarios/$1"-*.sh) reason
	[[ -e $BATS_FILE_TMPDIR/$1 ]] || submit_scenarios "$1"
	job=$(<"$BATS_FILE_TMPDIR/$1")
	IFS=- read -r _ reason _ <<<"${file[0]##*/}"
	wait_for_end "$job"
	# shellcheck disable=SC2034 # for the test to read
	output=$(output_of "$job")
	check_attempt "$job" ".reason == \"$reason\""
}

set_site() {
	root sh -c "echo 'optional /usr/lib/slurm/spank_retryd.so $*' >/etc/slurm/plugstack.conf"
}

reset_site() {
	root sh -c 'cp /usr/share/retryd/plugstack.conf /etc/slurm/; cp /usr/share/retryd/retryd.conf /etc/retryd/'
}

node_is_healthy() { user sinfo -h -o %t | grep -qxE 'idle|mix|alloc|comp' || fail "$(user sinfo -R)"; }
