# shellcheck shell=bash
# Checks, without those systems, that the code would build on Slurm releases and on Linux systems
# that the test cluster does not have.

# A stand-in for the release's headers: those of 24.11, which declare the calls that we make as
# 23.11 and 24.05 do, under that release's version number and with the one error code it had more.
compiles_as_slurm() {
	in_build_root 24.11 sh -ec "mkdir -p /tmp/as/slurm
		sed 's/^#define SLURM_VERSION_NUMBER .*/#define SLURM_VERSION_NUMBER $1/' \
			/usr/include/slurm/slurm_version.h >/tmp/as/slurm/slurm_version.h
		gcc -fsyntax-only -D_GNU_SOURCE -DESLURM_JOB_SETTING_DB_INX=0 -I/tmp/as -I/build/src -xc /build/src/slurm/releases.h -w"
}

# libsystemd marks each function with the release that brought it. RHEL 8 has 239.
needs_only_systemd_239() {
	objdump -T "$(build_dir 22.05)/stage/usr/bin/retryd" | grep -oE 'LIBSYSTEMD_[0-9]+' |
		awk -F _ '{ seen = 1 } $2 > 239 { print "needs " $0; bad = 1 } END { exit bad || !seen }'
}

# check_that NAME COMMAND...: prints a line of TAP.
check_that() {
	if "${@:2}" >&2; then echo "ok $1"; else echo "not ok $1" && return 1; fi
}

check_portability() {
	local status=0
	build_project 22.05
	ensure_rootfs 24.11
	check_that "libslurm's calls compile for 23.11 (stand-in headers)" compiles_as_slurm 0x170b00 || status=1
	check_that "libslurm's calls compile for 24.05 (stand-in headers)" compiles_as_slurm 0x180500 || status=1
	check_that "the daemon needs no more than systemd 239" needs_only_systemd_239 || status=1
	return "$status"
}
