# shellcheck shell=bash
# Builds the working tree inside a release's root file system. Later builds are incremental.

build_dir() { echo "$CHECKOUT_CACHE/build-$(basename "$(rootfs_dir "$1")")"; }

# in_build_root RELEASE COMMAND...: the build folder is /build there, and nothing else is kept.
in_build_root() {
	local release=$1 dir
	shift
	dir=$(build_dir "$release")
	mkdir -p "$dir/src" "$dir/root"
	(
		flock 9
		# By content, not by time: make must see an edit that an older file undoes.
		rsync -rlp --checksum --delete --exclude=/.git --filter=':- .gitignore' "$TOP/" "$dir/src/"
		unshare --mount --pid --net --fork "$TESTBED/enter-root" "$(rootfs_dir "$release")" "$dir/root" \
			"$dir:/build" -- "$@" 9>&-
	) 9>"$dir.lock"
}

# Leaves what a cluster host needs, laid out from /, in the build folder's stage/.
build_project() {
	ensure_packages mmdebstrap debian-archive-keyring rsync iproute2 procps
	ensure_rootfs "$1"
	say "Building against Slurm $1"
	quietly in_build_root "$1" /build/src/tests/testbed/inside/build-and-stage
}
