# shellcheck shell=bash
# The cluster in namespaces. One node is a single host, n1. More nodes get a separate submit
# host, login, which runs the controller and holds the bridge that joins them.

namespaces_run() {
	local state=$1 host=$2 pid
	shift 2
	read -r pid _ <"$state/$host.pid"
	nsenter --target "$pid" --mount --uts --ipc --net --pid --root --wd \
		/usr/bin/env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

has_entered_root() { [[ -e /proc/$(pgrep -P "$1")/root/staged/testbed ]]; }

start_host() {
	local state=$1 release=$2 host=$3 unshare_pid
	mkdir "$state/$host"
	# The shell is the host's init: it reaps orphans, and its death ends the host.
	setsid unshare --mount --uts --ipc --net --pid --fork \
		"$TESTBED/enter-root" "$(rootfs_dir "$release")" "$state/$host" \
		"$state/home:/home" "$state/staged:/staged" -- bash -c 'while :; do sleep 1d; done' \
		</dev/null >"$state/$host.log" 2>&1 3>&- &
	unshare_pid=$!
	disown
	wait_until 20 has_entered_root "$unshare_pid" || die "$host did not start: $(<"$state/$host.log")"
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

namespaces_up() {
	local state=$1 release=$2 nodes=$3 hosts=() host i
	((nodes == 1)) || hosts+=(login)
	for ((i = 1; i <= nodes; i++)); do hosts+=("n$i"); done
	cp -a "$(rootfs_dir "$release")/home" "$state/home"
	cp -a "$(build_dir "$release")/stage" "$state/staged"

	for host in "${hosts[@]}"; do start_host "$state" "$release" "$host"; done
	cp "$state/${hosts[0]}.pid" "$state/submit.pid"
	namespaces_run "$state" submit ip link add switch up type bridge
	for host in "${hosts[@]}"; do
		if [[ $host == login ]]; then i=100; else i=${host#n}; fi
		join_network "$state" "$host" "$i"
		quietly namespaces_run "$state" "$host" /testbed/set-up-host "$host" "$nodes"
	done
}
