# shellcheck shell=bash
# What bats tests assert, on top of drive.sh.

bats_require_minimum_version 1.8.0

TOP=$(readlink -f "$BATS_TEST_DIRNAME/../..")
# shellcheck source=tests/testbed/cluster.sh
. "$TOP/tests/testbed/cluster.sh"
# shellcheck source=tests/drive.sh
. "$TOP/tests/drive.sh"

# "$(COMMAND)" is empty if the command has failed. So these two never expect an empty text, and a
# check that something is absent either runs the command itself or reads $output.
same() { [[ -n $2 && $1 == "$2" ]] || fail "got '$1', expected '$2'"; }
contains() { [[ -n $2 && $1 == *"$2"* ]] || fail "'$2' is not in: $1"; }

no_output() { [[ -z ${output?} ]] || fail "expected nothing, got: $output"; }
output_lacks() { [[ ${output?} != *"$1"* ]] || fail "'$1' is in: $output"; }

# check_output CHECK ARGUMENT COMMAND...
check_output() {
	local output
	output=$(set -o pipefail && "${@:3}") || fail "failed with $?: ${*:3}" || return
	"$1" "$2"
}

# prints_nothing COMMAND...
prints_nothing() { check_output no_output '' "$@"; }

# lacks TEXT COMMAND...
lacks() { check_output output_lacks "$@"; }

between() { (($2 <= $1 && $1 <= $3)) || fail "$1 is not from $2 to $3"; }

# check_attempt JOB JQ_CONDITION
check_attempt() {
	[[ $(attempt "$1" "$2") == true ]] || fail "not so: $2"$'\n'"$(attempt "$1" .)"$'\n'"$(output_of "$1" | tail)"
}

# The first members of a message with one of the ops that only our own programs may send.
PRIVATE=$(sed -n 's/^AC_INIT.*\[\(.*\)\])$/"version":1,"release":"\1"/p' "$TOP/configure.ac")
export PRIVATE

advice_of() { user retryd why "$1" --json | jq -r .advice; }

# Slow scenarios are submitted together, and checked one by one.
submit_scenarios() {
	local name
	for name; do submit_scenario "$name" >"$BATS_FILE_TMPDIR/$name"; done
}

# scenario NAME [HINT]: checks the reason and the cause that its file names, and sets $job and $output.
scenario() {
	[[ -e $BATS_FILE_TMPDIR/$1 ]] || submit_scenarios "$1"
	job=$(<"$BATS_FILE_TMPDIR/$1")
	wait_for_scenario "$job"
	# shellcheck disable=SC2034 # for the test to read
	output=$(output_of "$job")
	check_attempt "$job" ".reason == \"$(expected_reason "$1")\"${2:+ and .hint == \"$2\"}"
	[[ $(evidence_of "$job") =~ $(expected_cause "$1") ]] || fail "the cause is not in: $(evidence_of "$job")"
}

node_is_healthy() { user sinfo -h -o %t | grep -qxE 'idle|mix|alloc|comp' || fail "$(user sinfo -R)"; }

# Jobs that take a while are started together by name, and each test collects its own.
started() { submit "${@:2}" >"$BATS_FILE_TMPDIR/$1"; }

# For a job whose retry must find none of its neighbours' files changed.
started_apart() { started "$1" -D "$(user mktemp -d -p /home/user1)" -o /home/user1/slurm-%j.out "${@:2}"; }

collect() {
	job=$(<"$BATS_FILE_TMPDIR/$1")
	wait_for_end "$job"
	# shellcheck disable=SC2034 # for the test to read
	output=$(output_of "$job")
}

# files_of NAME FILE...: waits for the job, and prints each file's lines, then a bar.
files_of() {
	local file
	wait_for_end "$(<"$BATS_FILE_TMPDIR/$1")"
	for file in "${@:2}"; do user cat "$file" && echo '|'; done | xargs
}

# attempts JOB JQ_FILTER: the filter's value for each attempt, on one line.
attempts() { user retryd why "$1" --json | jq -r ".attempts | map($2 | tostring) | join(\" \")"; }

# auto_sized COMMAND...: as run, for an sbatch --parsable --auto-size. On a busy machine the answer
# can come too late, and the script's sizes then rightly hold; such a job is submitted again.
# shellcheck disable=SC2154 # run sets stderr
auto_sized() {
	for _ in {1..30}; do
		run --separate-stderr -0 user "$@"
		[[ $stderr == *'in half a second'* || $stderr == *'limits are not known'* ]] || return 0
		user scancel "$output"
	done
	fail "--auto-size never answered in time: $stderr"
}
