# shellcheck shell=bash
# The cluster in QEMU, under software emulation: systemd, cgroups and the OOM killer are real.

VM_PACKAGES=(openssh-client socat)
VM_PROCESSOR=(-accel "tcg,thread=multi" -smp 2 -cpu Nehalem)

# Debian 13's, unpacked. Under Debian 12's QEMU 7.2, a kernel that patches its own code can panic,
# and it patches itself whenever a tracepoint, the freezer or a new kind of cgroup comes into use.
QEMU=$CACHE/qemu-trixie

unpack_qemu() {
	rm -rf "$QEMU.partial"
	bootstrap trixie "$QEMU.partial" --mode=root --variant=extract --include=qemu-system-x86,qemu-system-arm
	mv "$QEMU.partial" "$QEMU"
}

ensure_qemu() {
	ensure_packages "${VM_PACKAGES[@]}"
	build_once "$QEMU" "Unpacking QEMU (once)" unpack_qemu
}

# qemu ARCHITECTURE OPTION...
qemu() {
	local libraries=$QEMU/usr/lib/x86_64-linux-gnu
	QEMU_MODULE_DIR=$libraries/qemu "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
		"$QEMU/usr/bin/qemu-system-$1" -L "$QEMU/usr/share/qemu" -L "$QEMU/usr/share/seabios" "${@:2}"
}

image_dir() { echo "$(rootfs_dir "$1")-vm-$(digest <"$TESTBED/inside/prepare-image")"; }

build_image() {
	local release=$1 dir=$2
	rm -rf "$dir.partial"
	mkdir -p "$dir.partial"/{out,root}
	ssh-keygen -q -t ed25519 -N '' -C testbed -f "$dir.partial/out/key"
	unshare --mount --pid --net --fork "$TESTBED/enter-root" "$(rootfs_dir "$release")" "$dir.partial/root" \
		"$dir.partial/out:/out" "$TESTBED/inside:/testbed" -- /testbed/prepare-image
	mv "$dir.partial/out" "$dir"
	rm -rf "$dir.partial"
}

vm_ssh() {
	local state=$1
	shift
	ssh -F "$state/ssh_config" vm "$@"
}

vm_run() {
	local state=$1 host=$2
	shift 2
	[[ ! -e $state/hub.pid ]] || set -- /opt/testbed/nested run "$host" "$@"
	vm_ssh "$state" "${@@Q}"
}

# QEMU picks a free port; its monitor says which.
forwarded_port() {
	echo 'info usernet' | socat -t 1 - "UNIX-CONNECT:$1/monitor" | awk '/HOST_FORWARD/ { print $4 }'
}

vm_answers() { vm_ssh "$1" -o ConnectTimeout=10 true </dev/null 2>/dev/null; }

ensure_image() {
	ensure_qemu
	ensure_rootfs "$1"
	build_once "$(image_dir "$1")" "Making the Slurm $1 disk image (once)" build_image "$1" "$(image_dir "$1")"
}

start_nested_hosts() {
	local state=$1 nodes=$2 host
	tar -C "$state/staged" -c . | vm_ssh "$state" 'mkdir -p /var/tmp/cluster/staged && tar -C /var/tmp/cluster/staged -x'
	tar -C "$TESTBED/.." -c testbed | vm_ssh "$state" tar -C /opt -x
	quietly vm_ssh "$state" /opt/testbed/nested up "$nodes"
	for host in login hub $(seq -f 'n%g' 2 "$nodes"); do cp "$state/n1.pid" "$state/$host.pid"; done
}

copy_to_disk() {
	mkfs.ext4 -q -O ^has_journal -d "$ALSO_BIND" "$ALSO_BIND.partial" 8G
	mv "$ALSO_BIND.partial" "$ALSO_BIND.disk"
}

# vm_boot STATE KEY QEMU_COMMAND...: returns once the machine answers to that key.
vm_boot() {
	local state=$1 key=$2
	TMPDIR=$state "${@:3}" -device virtio-rng-pci \
		-netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:22 -device virtio-net-pci,netdev=net,romfile= \
		-display none -vga none -serial "file:$state/console.log" \
		-monitor "unix:$state/monitor,server,nowait" -daemonize -pidfile "$state/qemu" 3>&-
	process_identity "$(<"$state/qemu")" | tee "$state/n1.pid" >"$state/submit.pid"

	cat >"$state/ssh_config" <<-EOF
		HostName 127.0.0.1
		Port $(forwarded_port "$state")
		User root
		IdentityFile $key
		BatchMode yes
		StrictHostKeyChecking no
		UserKnownHostsFile /dev/null
		LogLevel ERROR
		ControlMaster auto
		ControlPath $state/ssh
		ControlPersist yes
	EOF
	wait_until 400 vm_answers "$state" 3>&- || die "the machine did not boot: $(tail "$state/console.log")"
}

vm_install() {
	tar -C "$1/staged" -c . | vm_run "$1" n1 tar -C / -x --keep-directory-symlink
	quietly vm_run "$1" n1 /testbed/set-up-host n1 1
}

vm_up() {
	local state=$1 release=$2 nodes=$3 cgroup=$4 linux=$5 image kernel boot_options
	ensure_image "$release"
	image=$(image_dir "$release")
	kernel=$image
	boot_options='root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 fsck.mode=skip'
	# Emulation translates a library again for each address that it is mapped at.
	boot_options+=' norandmaps mitigations=off init_on_alloc=0'
	# A panic is to end the machine, and so fail its tests, which would otherwise wait for ever.
	boot_options+=' panic=1'
	if [[ $cgroup == v1 ]]; then
		# Debian 13's kernel is built without the v1 memory controller.
		ensure_image 22.05
		kernel=$(image_dir 22.05)
		boot_options+=' systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1'
	fi
	if [[ $linux == 5.10 ]]; then
		use_old_libbpf "$release" "$state/staged"
		kernel=$OLD_KERNEL
	fi
	[[ -z ${ALSO_BIND-} ]] || build_once "$ALSO_BIND.disk" "Copying $ALSO_BIND to a disk (once)" copy_to_disk
	truncate --size 1G "$state/slow-disk" "$state/spare-disk"
	vm_boot "$state" "$image/key" qemu x86_64 "${VM_PROCESSOR[@]}" -m 4096 -no-reboot \
		-kernel "$kernel/vmlinuz" -initrd "$kernel/initrd.img" -append "$boot_options" \
		-drive "file=$image/disk,format=raw,if=virtio,snapshot=on" \
		-drive "file=$state/slow-disk,format=raw,if=virtio,throttling.bps-total=262144" \
		-drive "file=$state/spare-disk,format=raw,if=virtio,cache=unsafe" \
		${ALSO_BIND:+-drive "file=$ALSO_BIND.disk,format=raw,if=virtio,readonly=on"}
	[[ -z ${ALSO_BIND-} ]] || vm_run "$state" n1 mount --mkdir -o ro /dev/vdd "$ALSO_BIND"
	if ((nodes > 1)); then
		start_nested_hosts "$state" "$nodes"
	else
		vm_install "$state"
	fi
}
