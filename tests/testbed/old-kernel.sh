# shellcheck shell=bash
# Debian 11's Linux 5.10 and libbpf 0.3, for the virtual machine.

OLD_KERNEL=$CACHE/linux-5.10

build_old_kernel() {
	local root=$OLD_KERNEL.root
	rm -rf "$root" "$OLD_KERNEL.partial"
	bootstrap bullseye "$root" --mode=root --variant=minbase --include=linux-image-cloud-amd64,libbpf-dev
	mkdir -p "$OLD_KERNEL.partial/include"
	cp "$root"/boot/vmlinuz-* "$OLD_KERNEL.partial/vmlinuz"
	cp "$root"/boot/initrd.img-* "$OLD_KERNEL.partial/initrd.img"
	cp -r "$root/usr/include/bpf" "$OLD_KERNEL.partial/include/"
	cp "$root/usr/lib/x86_64-linux-gnu/libbpf.a" "$OLD_KERNEL.partial/"
	rm -rf --one-file-system "$root"
	mv "$OLD_KERNEL.partial" "$OLD_KERNEL"
}

# use_old_libbpf RELEASE STAGE: builds the eBPF programs, with a current clang, and their loader against it.
use_old_libbpf() (
	build_once "$OLD_KERNEL" "Fetching Debian 11's kernel and libbpf (once)" build_old_kernel
	use_conda clang
	dir=$(build_dir "$1")
	rsync -a "$OLD_KERNEL"/{include,libbpf.a} "$dir/old-libbpf/"
	# shellcheck disable=SC2016 # for that shell to expand
	quietly in_build_root "$1" sh -ec 'cd /build/old-libbpf
		test -e Makefile || ../src/configure --with-witness --enable-werror CLANG="$0/bin/clang --sysroot=/" \
			BPF_CFLAGS="-isystem $PWD/include" BPF_LIBS="$PWD/libbpf.a -lelf -lz"
		make -j 2 retryd-witness' "$ALSO_BIND"
	cp "$dir/old-libbpf/retryd-witness" "$2/usr/libexec/retryd/"
)
