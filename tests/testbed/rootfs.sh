# shellcheck shell=bash
# One Debian root file system per Slurm release, built once and cached.

ROOTFS_PACKAGES=(
	# Slurm
	slurmctld slurmd slurm-client munge libslurm-dev slurmdbd mariadb-server
	# The build
	gcc g++ clang libc6-dev make autoconf automake libtool pkg-config check
	libsystemd-dev libjansson-dev libsqlite3-dev libinih-dev libbpf-dev libmunge-dev libsmartcols-dev
	libcurl4-openssl-dev libglib2.0-dev
	# The packages
	debhelper lintian git bash-completion
	# What the test jobs are written in, and what the tests inspect them with
	python3 python3-numpy perl r-base-core default-jre-headless nodejs
	jq procps iproute2 sqlite3 util-linux
	# The virtual machine
	e2fsprogs systemd-sysv udev dbus kmod linux-image-cloud-amd64 openssh-server
)

# Tools whose tests do not depend on the release of Slurm are in one tree only.
ROOTFS_TOOLS=(snakemake r-cran-batchtools prometheus valgrind libclang-rt-dev rpm hyperfine zsh)

# Snapshots need Slurm 23.11, so the oldest tree has no CRIU.
rootfs_packages() {
	if [[ $1 == 22.05 ]]; then echo "${ROOTFS_PACKAGES[*]} ${ROOTFS_TOOLS[*]}"; else echo "${ROOTFS_PACKAGES[*]} criu"; fi
}

debian_suite() {
	case $1 in
	22.05) echo bookworm ;;
	24.11) echo trixie ;;
	26.05) echo forky ;;
	*) die "no test cluster for Slurm '$1': choose 22.05, 24.11 or 26.05" ;;
	esac
}

debian_mirror() {
	# shellcheck disable=SC2016 # the field name is apt's to expand
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1
}

# The name holds a digest of the package list, so a changed list builds a new tree.
rootfs_dir() {
	echo "$CACHE/slurm-$1-$(rootfs_packages "$1" | digest)"
}

# bootstrap SUITE FOLDER MMDEBSTRAP_OPTION...
bootstrap() {
	local mirror checks_age=true
	[[ -n $(debian_mirror) ]] || apt-get update
	mirror=$(debian_mirror)
	[[ -n $mirror ]] || die "apt on this machine names no Debian mirror"
	# Debian's testing suite expires after a week, so a mirror's older copy would be refused. Its signature is still checked.
	[[ $1 != forky ]] || checks_age=false
	unshare --mount mmdebstrap --aptopt="Acquire::Check-Valid-Until $checks_age" --dpkgopt=force-unsafe-io "${@:3}" "$1" "$2" "$mirror"
}

build_rootfs() {
	local release=$1 dir=$2 suite
	suite=$(debian_suite "$release")
	rm -rf "$dir.partial"
	# shellcheck disable=SC2016 # $1 is the hook's own argument
	bootstrap "$suite" "$dir.partial" --mode=root --variant=minbase \
		--include="$(rootfs_packages "$release")" \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--customize-hook='chroot "$1" useradd --create-home --shell /bin/bash --uid 2001 user1' \
		--customize-hook='chroot "$1" useradd --create-home --shell /bin/bash --uid 2002 user2'
	mv "$dir.partial" "$dir"
}

ensure_rootfs() {
	local release=$1 dir
	dir=$(rootfs_dir "$release")
	build_once "$dir" "Building the Slurm $release root file system (once, a few minutes)" \
		build_rootfs "$release" "$dir"
}
