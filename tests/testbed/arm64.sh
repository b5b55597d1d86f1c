# shellcheck shell=bash
# A one-node cluster on arm64, under emulation. Its Debian 13 is only unpacked, since setting packages
# up would mean running them here, and the project is cross-compiled against it.

ARM64_HOST_PACKAGES=(gcc-aarch64-linux-gnu clang kmod e2fsprogs autoconf automake pkg-config)
ARM64_PACKAGES=(
	slurmctld slurmd slurm-client munge libslurm-dev linux-image-cloud-arm64 libc6-dev
	libsystemd-dev libjansson-dev libsqlite3-dev libinih-dev libbpf-dev libmunge-dev libsmartcols-dev
	libglib2.0-dev
	libcurl4-openssl-dev base-files bash dash coreutils grep sed tar findutils hostname mount util-linux
	libc-bin procps iproute2 kmod openssh-server python3 perl-base
)
ARM64=$CACHE/arm64-$(cat "$TESTBED/inside/arm64-init" - <<<"${ARM64_PACKAGES[*]}" | digest)

add_arm64_users() {
	local name id shell
	while read -r name id shell; do
		echo "$name:*:$id:$id::$([[ $name == root ]] || echo /home)/$name:$shell" >>"$1/etc/passwd"
		echo "$name:*:$id:" >>"$1/etc/group"
	done <<-USERS
		root 0 /bin/bash
		sshd 101 /bin/false
		munge 102 /bin/false
		slurm 103 /bin/false
		retryd 104 /bin/false
		user1 2001 /bin/bash
		user2 2002 /bin/bash
	USERS
}

build_arm64() {
	local dir=$ARM64.partial root=$ARM64.partial/root kernel
	rm -rf "$dir"
	mkdir -p "$dir"/initrd
	bootstrap trixie "$root" --mode=root --variant=extract --arch=arm64 --skip=check/qemu --include="${ARM64_PACKAGES[*]}"
	add_arm64_users "$root"
	ssh-keygen -q -t ed25519 -N '' -C testbed -f "$dir/key"
	ssh-keygen -q -t ed25519 -N '' -f "$root/etc/ssh/ssh_host_ed25519_key"
	install -D -m 600 "$dir/key.pub" "$root/root/.ssh/authorized_keys"
	install "$TESTBED/inside/arm64-init" "$root/init"
	kernel=$(basename "$root"/usr/lib/modules/*)
	depmod -b "$root" "$kernel"
	mv "$root/boot/vmlinuz-$kernel" "$dir/vmlinuz"
	# It all lives in memory, so the kernel needs no driver to find its root.
	(cd "$root" && find . \( -path ./usr/include -o -path ./usr/share/doc -o -path ./usr/share/locale -o -path ./usr/share/man \
		-o -path ./var/cache -o -name '*.a' \) -prune -o -print | cpio --quiet -o -H newc) >"$dir/initrd.img"
	mv "$dir" "$ARM64"
}

# cross_build STAGE
cross_build() {
	local dir=$CHECKOUT_CACHE/build-arm64 root=$ARM64/root
	mkdir -p "$dir/release"
	rsync -rlp --checksum --delete --exclude=/.git --filter=':- .gitignore' "$TOP/" "$dir/src/"
	cd "$dir/release" || return
	[[ -e Makefile ]] || {
		autoreconf --install ../src
		PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig \
			../src/configure --host=aarch64-linux-gnu --prefix=/usr --sysconfdir=/etc --with-witness --enable-werror \
			CC="aarch64-linux-gnu-gcc --sysroot=$root -isystem $root/usr/include/aarch64-linux-gnu -isystem $root/usr/include -B$root/usr/lib/aarch64-linux-gnu" \
			CLANG="clang -isystem $root/usr/include/aarch64-linux-gnu -isystem $root/usr/include" CFLAGS=-O1 \
			LDFLAGS="-Wl,-rpath-link,$root/usr/lib/aarch64-linux-gnu"
	}
	make -j "$(nproc)"
	make -j "$(nproc)" tests/jobs/{eat,spin,static}.bin
	make install DESTDIR="$1"
	cp -r ../src/tests/testbed/inside "$1/testbed"
	cp -r ../src/tests/jobs "$1/jobs"
	cp tests/jobs/*.bin "$1/jobs/"
	chmod -R a+rX "$1"
}

# arm64_up STATE
arm64_up() {
	ensure_packages "${BUILD_PACKAGES[@]}" "${ARM64_HOST_PACKAGES[@]}" cpio
	ensure_qemu
	build_once "$ARM64" "Unpacking Debian 13 for arm64 (once)" build_arm64
	say "Building for arm64"
	quietly cross_build "$1/staged"
	say "Starting Slurm 24.11 (virtual machine, arm64)"
	vm_boot "$1" "$ARM64/key" qemu aarch64 -machine virt -cpu cortex-a72 -accel tcg,thread=multi -smp 2 -m 5120 \
		-kernel "$ARM64/vmlinuz" -initrd "$ARM64/initrd.img" \
		-append 'console=ttyAMA0 quiet net.ifnames=0 norandmaps mitigations=off init_on_alloc=0'
	vm_install "$1"
}
