# shellcheck shell=bash
# Builds the working tree inside a release's root file system. Later builds are incremental.

BUILD_PACKAGES=(mmdebstrap debian-archive-keyring rsync iproute2 procps)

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
			"$dir:/build" ${ALSO_BIND:+"$ALSO_BIND:$ALSO_BIND"} -- "$@" 9>&-
	) 9>"$dir.lock"
}

# Leaves what a cluster host needs, laid out from /, in the build folder's stage/.
build_project() {
	ensure_packages "${BUILD_PACKAGES[@]}"
	ensure_rootfs "$1"
	say "Building against Slurm $1"
	quietly in_build_root "$1" /build/src/tests/testbed/inside/build-and-stage
}

# build_packages RELEASE [distcheck]
build_packages() {
	build_project "$1"
	say "Building the tarball and the Debian package for Slurm $1${2:+, after make distcheck}"
	quietly in_build_root "$1" /build/src/tests/testbed/inside/build-packages "${@:2}"
}

# copy_stage RELEASE FOLDER PART...: under the build's lock, as another cluster may be building.
copy_stage() {
	local dir
	dir=$(build_dir "$1")
	mkdir "$2"
	flock "$dir.lock" tar -C "$dir/stage" -c "${@:3}" | tar -C "$2" -x
}

# build_commit COMMIT RELEASE: builds an earlier commit, once, and prints its stage/.
build_commit() {
	local folder=$CACHE/commit-$1
	mkdir -p "$folder/tree"
	git -C "$TOP" -c safe.directory="$TOP" archive "$1" | tar -x -C "$folder/tree" ||
		die "this checkout lacks commit $1: run git fetch --unshallow"
	TOP=$folder/tree CHECKOUT_CACHE=$folder build_project "$2" >&2 || return
	echo "$(CHECKOUT_CACHE=$folder build_dir "$2")/stage"
}

# build_commit_packages COMMIT RELEASE: the same for its Debian package, whose folder it prints.
build_commit_packages() {
	local folder=$CACHE/commit-$1 packages
	packages=$(dirname "$(build_commit "$@")")/packages
	compgen -G "$packages/*.deb" >/dev/null || TOP=$folder/tree CHECKOUT_CACHE=$folder build_packages "$2" >&2
	echo "$packages"
}
