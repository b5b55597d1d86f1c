# shellcheck shell=bash
# ./dev test: the linters, the unit tests, and the bats tests on each kind of cluster.

# shellcheck source=tests/lint.sh
. "$TOP/tests/lint.sh"
# shellcheck source=tests/portability.sh
. "$TOP/tests/portability.sh"
# shellcheck source=tests/releases.sh
. "$TOP/tests/releases.sh"

run_unit_tests() {
	build_project 22.05
	say "Running the unit tests under ASan and UBSan"
	in_build_root 22.05 /build/src/tests/testbed/inside/run-unit-tests | tee "$RESULTS/unit.tap"
}

# run_suite NAME 'OPTIONS OF cluster up' BATS_ARGUMENT...
run_suite() (
	local name=$1 options
	read -ra options <<<"$2"
	shift 2
	export RETRYD_CLUSTER=test-$name
	trap cluster_down EXIT
	cluster_up "${options[@]}"
	run_bats "$name" "$@"
)

run_bats() {
	local name=$1
	shift
	bats --tap --timing --print-output-on-failure "$@" </dev/null |
		tee "$RESULTS/$name.tap" | sed --unbuffered "s/^/[$name] /"
}

# Runs a stage to its end, whatever fails in it, and notes a failure for the summary.
stage() {
	"$@" &
	wait $! || echo "$*" >>"$RESULTS/failed-stages"
}

run_portability_checks() { check_portability | tee "$RESULTS/portability.tap"; }

run_fuzzers() {
	build_project 22.05
	say "Fuzzing under ASan and UBSan"
	in_build_root 22.05 /build/src/tests/testbed/inside/fuzz "$@" | tee "$RESULTS/fuzz.tap"
}

# Each test has a machine to itself, on which nothing of ours has been.
run_install_tests() {
	local -A ways=([22.05]='package upgrade tarball' [24.11]='package clone')
	local release way
	(($#)) || set -- 22.05 24.11
	for release; do
		[[ -v ways[$release] ]] || die "there are no install tests for Slurm $release"
		build_packages "$release"
		for way in ${ways[$release]}; do
			RELEASE=$release stage run_suite "$way-$release" "--vm --bare --slurm $release" "$TOP/tests/install/$way.bats"
		done
	done
}

run_single_node() { stage run_suite "$1" "--slurm $1" "$TOP/tests/cluster"; }

run_other_namespaces() {
	stage run_suite nodes-24.11 '--slurm 24.11 --nodes 2' "$TOP/tests/nodes"
	stage run_suite nodes-22.05 '--nodes 2' "$TOP/tests/nodes"
}

run_long_jobs() {
	stage run_suite long-22.05 '--nodes 2' --filter-tags '!once' "$TOP/tests/long"
	stage run_suite long-24.11 '--slurm 24.11 --nodes 2' "$TOP/tests/long"
}

run_gpus() {
	stage run_suite gpus-24.11 '--slurm 24.11 --nodes 3' "$TOP/tests/gpus"
	stage run_suite gpus-22.05 '--nodes 3' "$TOP/tests/gpus/gpus.bats"
}

# These need rl_enable, which 22.05 lacks.
run_sites() { stage run_suite sites-24.11 '--slurm 24.11 --nodes 2' "${@:-$TOP/tests/sites}"; }

# Each profile starts a cluster of its own.
run_matrix() { stage run_bats matrix "${@:-$TOP/tests/matrix}"; }

run_tools_and_faults() {
	stage run_suite tools '--nodes 2' "$TOP/tests/tools/debian.bats"
	stage run_suite faults-22.05 '' "$TOP/tests/faults"
}

run_checks() {
	# The others have deadlines to meet.
	renice -n 19 -p "$BASHPID" >/dev/null
	stage run_linters
	stage run_unit_tests
	stage run_portability_checks
	stage run_fuzzers -runs=2000
	stage build_packages 24.11 distcheck
}

# ./dev test releases has these tests on Slurm 22.05 as well.
run_machines() {
	stage run_suite vm-24.11 '--vm --slurm 24.11' "$TOP/tests/vm"
	stage run_suite vm-nodes-24.11 '--vm --slurm 24.11 --nodes 2' "$TOP/tests/vm-nodes"
}

run_everything() {
	local release lanes=()
	# Before the lanes start, as apt takes one caller at a time.
	ensure_packages "${LINT_PACKAGES[@]}" "${BUILD_PACKAGES[@]}" "${VM_PACKAGES[@]}"
	[[ -n $(debian_mirror) ]] || quietly apt-get update
	for release in 22.05 24.11; do
		stage ensure_image "$release" &
	done
	wait
	for release in 22.05 24.11; do build_project "$release"; done
	export IS_BUILT=1
	# Side by side, as much of each suite is a wait for Slurm's one-minute limits.
	(run_tools_and_faults; run_machines) &
	run_checks &
	run_single_node 22.05 &
	lanes+=($!)
	run_single_node 24.11 &
	lanes+=($!)
	# But no more of them than that: on two cores, nodes then miss Slurm's own deadlines.
	(run_gpus; run_other_namespaces) &
	lanes+=($!)
	(run_sites; run_long_jobs) &
	lanes+=($!)
	run_matrix
	# A virtual machine takes a whole core, so the second starts only now.
	wait "${lanes[@]}"
	stage run_suite vm-22.05-v1 '--vm --cgroup v1' --filter-tags cgroup "$TOP/tests/vm"
	wait
}

# The tools that only conda-forge has are left out of the full run, as they need micromamba.
run_tool_tests() {
	local file
	(($#)) || set -- "$TOP"/tests/tools/*.bats
	for file; do
		case $file in
		*/conda.bats) use_conda tools ;;
		*/nvml.bats)
			use_conda nvml
			stage run_bats tools-nvml "$file"
			continue
			;;
		*) use_conda programs ;;
		esac
		stage run_suite "tools-$(basename "$file" .bats)" '--nodes 2' "$file"
	done
}

run_files() {
	if [[ $(readlink -f "$1") == "$TOP"/tests/matrix* ]]; then
		run_matrix "$@"
		return
	fi
	if cluster_is_up; then
		stage run_bats "${RETRYD_CLUSTER:-default}" "$@"
		return
	fi
	case $(readlink -f "$1") in
	"$TOP"/tests/vm-nodes*) stage run_suite vm-nodes-24.11 '--vm --slurm 24.11 --nodes 2' "$@" ;;
	"$TOP"/tests/gpus*) stage run_suite gpus-24.11 '--slurm 24.11 --nodes 3' "$@" ;;
	"$TOP"/tests/sites*) run_sites "$@" ;;
	"$TOP"/tests/vm*) stage run_suite vm-22.05 --vm "$@" ;;
	"$TOP"/tests/nodes* | "$TOP"/tests/long* | "$TOP"/tests/tools*) stage run_suite nodes-22.05 '--nodes 2' "$@" ;;
	*) stage run_suite 22.05 '' "$@" ;;
	esac
}

count_results() { cat "$RESULTS"/*.tap 2>/dev/null | grep -cE "$1" || true; }

summarize() {
	local skipped
	skipped=$(count_results '^ok .*# skip')
	# With what each failure printed, which the other lanes have since buried.
	awk '/^(not )?ok/ { failed = /^not/ } failed { name = FILENAME; sub(/.*\//, "", name); print name ": " $0 }' \
		"$RESULTS"/*.tap 2>/dev/null || true
	sed 's/^/Failed: /' "$RESULTS/failed-stages" 2>/dev/null || true
	echo "$(($(count_results '^ok') - skipped)) passed, $(count_results '^not ok') failed, $skipped skipped"
	[[ ! -e $RESULTS/failed-stages ]] && ((skipped == 0))
}

run_tests() {
	ensure_packages bats jq
	RESULTS=$(mktemp -d)
	trap 'rm -rf "$RESULTS"' EXIT
	case ${1-} in
	'') run_everything ;;
	lint)
		run_linters
		return
		;;
	tools) run_tool_tests "${@:2}" ;;
	releases) run_release_tests "${@:2}" ;;
	fuzz) stage run_fuzzers "-max_total_time=${2:-600}" ;;
	install) run_install_tests "${@:2}" ;;
	unit) stage run_unit_tests ;;
	portability) stage run_portability_checks ;;
	*) run_files "$@" ;;
	esac
	summarize
}
