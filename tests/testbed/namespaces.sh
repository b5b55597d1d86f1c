# shellcheck shell=bash
# The cluster in namespaces. One node is a single host, n1. More nodes get two more hosts: login, to
# submit from, which has no daemon of ours and holds the bridge; and hub, which also runs slurmctld.
# ALSO_BIND names a folder of this machine that every host sees.

namespaces_run() {
	local state=$1 host=$2 pid
	shift 2
	read -r pid _ <"$state/$host.pid"
	nsenter --target "$pid" --mount --uts --ipc --net --pid --root --wd \
		/usr/bin/env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

has_entered_root() { [[ -e /proc/$(pgrep -P "$1")/root/staged/testbed ]]; }

start_host() {
	local state=$1 rootfs=$2 host=$3 unshare_pid
	mkdir "$state/$host"
	# The shell is the host's init: it reaps orphans, and its death ends the host.
	setsid unshare --mount --uts --ipc --net --pid --fork \
		"$TESTBED/enter-root" "$rootfs" "$state/$host" "$state/home:/home" "$state/staged:/staged" \
		${ALSO_BIND:+"$ALSO_BIND:$ALSO_BIND"} -- bash -c 'while :; do sleep 1d; done' \
		</dev/null >"$state/$host.log" 2>&1 3>&- &
	unshare_pid=$!
	disown
	wait_until 60 has_entered_root "$unshare_pid" || die "$host did not start: $(<"$state/$host.log")"
	process_identity "$(pgrep -P "$unshare_pid")" >"$state/$host.pid"
	namespaces_run "$state" "$host" sh -c 'tar -C /staged -c . | tar -C / -x --keep-directory-symlink'
}

join_network() {
	local state=$1 host=$2 number=$3 pid submit_pid
	read -r pid _ <"$state/$host.pid"
	read -r submit_pid _ <"$state/submit.pid"
	nsenter --target "$submit_pid" --net ip link add "to-$host" up master switch \
		type veth peer name eth0 netns "$pid"
	nsenter --target "$pid" --net ip -batch - <<-EOF
		link set lo up
		address add 10.77.0.$number/24 dev eth0
		link set eth0 up
	EOF
}

# start_hosts STATE ROOTFS NODES: STATE/staged holds what to install on each.
start_hosts() {
	local state=$1 rootfs=$2 nodes=$3 hosts=() host i
	((nodes == 1)) || hosts+=(login hub)
	for ((i = 1; i <= nodes; i++)); do hosts+=("n$i"); done
	cp -a "$rootfs/home" "$state/home"

	for host in "${hosts[@]}"; do start_host "$state" "$rootfs" "$host"; done
	cp "$state/${hosts[0]}.pid" "$state/submit.pid"
	namespaces_run "$state" submit ip link add switch up type bridge
	for host in "${hosts[@]}"; do
		case $host in
		login) i=100 ;;
		hub) i=101 ;;
		*) i=${host#n} ;;
		esac
		join_network "$state" "$host" "$i"
		quietly namespaces_run "$state" "$host" /testbed/set-up-host "$host" "$nodes"
	done
}

namespaces_up() {
	start_hosts "$1" "$(rootfs_dir "$2")" "$3"
}
