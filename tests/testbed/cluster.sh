# shellcheck shell=bash
# ./dev cluster: a throwaway Slurm cluster with the working tree installed in it.
# RETRYD_CLUSTER names it, so that one checkout can have several at once.

TESTBED=$TOP/tests/testbed
# shellcheck source=tests/testbed/host.sh
. "$TESTBED/host.sh"
# shellcheck source=tests/testbed/rootfs.sh
. "$TESTBED/rootfs.sh"
# shellcheck source=tests/testbed/build.sh
. "$TESTBED/build.sh"
# shellcheck source=tests/testbed/namespaces.sh
. "$TESTBED/namespaces.sh"
# shellcheck source=tests/testbed/vm.sh
. "$TESTBED/vm.sh"
# shellcheck source=tests/testbed/old-kernel.sh
. "$TESTBED/old-kernel.sh"
# shellcheck source=tests/testbed/arm64.sh
. "$TESTBED/arm64.sh"
# shellcheck source=tests/testbed/conda.sh
. "$TESTBED/conda.sh"

CHECKOUT_CACHE=$CACHE/checkout-$(echo "$TOP" | digest)

state_dir() { echo "$CHECKOUT_CACHE/cluster-${RETRYD_CLUSTER:-default}"; }

cluster_is_up() { [[ -e $(state_dir)/ready ]] && is_running "$(state_dir)/submit.pid"; }

is_running() {
	local pid started
	[[ -e $1 ]] && read -r pid started <"$1" &&
		[[ $(process_identity "$pid" 2>/dev/null) == "$pid $started" ]] &&
		! grep -qs '^State:.Z' "/proc/$pid/status"
}

has_stopped() { ! is_running "$1"; }

cluster_up() {
	local kind=namespaces release=22.05 cgroup='' linux='' nodes=1 parts=(.) state
	while (($#)); do
		case $1 in
		--vm) kind=vm ;;
		--bare) parts=(./testbed ./jobs) ;;
		--slurm) release=${2-} && shift ;;
		--cgroup) cgroup=${2-} && shift ;;
		--kernel) linux=${2-} && shift ;;
		--nodes) nodes=${2-} && shift ;;
		*) die "cluster up: unknown option '$1'" ;;
		esac
		shift || die "cluster up: an option lacks its value"
	done
	[[ -d $(rootfs_dir "$release") ]] || debian_suite "$release" >/dev/null
	[[ $nodes =~ ^[1-9][0-9]?$ ]] || die "--nodes takes a number from 1 to 99, not '$nodes'"
	[[ $cgroup =~ ^(v1|v2|)$ ]] || die "--cgroup takes v1 or v2, not '$cgroup'"
	[[ $kind == vm || -z $cgroup ]] || die "--cgroup needs --vm: the namespaces have no cgroups"
	[[ $cgroup != v1 || $nodes == 1 ]] || die "several nodes need cgroup v2"
	[[ -z $linux || $kind,$release,$linux,$nodes =~ ^vm,(22.05,5.10|24.11,arm64),1$ ]] ||
		die "--kernel needs --vm and one node: 5.10 with Slurm 22.05, or arm64 with 24.11"

	cluster_down
	state=$(state_dir)
	mkdir -p "$state"
	echo "$kind" >"$state/kind"
	if [[ $linux == arm64 ]]; then
		arm64_up "$state"
	else
		[[ -n ${IS_BUILT-} ]] || build_project "$release"
		copy_stage "$release" "$state/staged" "${parts[@]}"
		say "Starting Slurm $release (${kind/vm/virtual machine}${cgroup:+, cgroup $cgroup}${linux:+, Linux $linux})"
		"${kind}_up" "$state" "$release" "$nodes" "${cgroup:-v2}" "$linux"
	fi
	"${kind}_run" "$state" submit /testbed/wait-ready "$nodes" </dev/null
	touch "$state/ready"
}

cluster_run() {
	local user=user1 node=submit state
	while [[ ${1-} == --* ]]; do
		case $1 in
		--user) user=${2-} && shift ;;
		--node) node=${2-} && shift ;;
		--) shift && break ;;
		*) die "cluster run: unknown option '$1'" ;;
		esac
		shift || die "cluster run: an option lacks its value"
	done
	(($#)) || die "cluster run: no command given"
	state=$(state_dir)
	cluster_is_up || die "no cluster is up: run ./dev cluster up$(grep -hs -m 1 -E 'Oops|BUG|panic' "$state/console.log" | sed 's/^/. Its kernel said: /')"
	[[ -e $state/$node.pid ]] || die "the cluster has no node '$node'"
	"$(<"$state/kind")_run" "$state" "$node" /testbed/run-as "$user" "$@"
}

cluster_down() {
	local state pid_file pid
	state=$(state_dir)
	for pid_file in "$state"/*.pid; do
		is_running "$pid_file" || continue
		read -r pid _ <"$pid_file"
		kill -KILL "$pid"
		wait_until 30 has_stopped "$pid_file" || die "process $pid of the cluster does not end"
	done
	rm -rf --one-file-system "$state"
}

cluster() {
	case ${1-} in
	up | run | down) "cluster_$1" "${@:2}" ;;
	*) die "cluster takes up, run or down" ;;
	esac
}
