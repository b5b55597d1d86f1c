#!/usr/bin/env bats
# shellcheck disable=SC2016 # a script's own text
# The RPM, as Debian's rpmbuild makes it. No RPM system is run, and its scripts are only read.
load ../cluster

query() { rpm -qp "$@" "$(build_dir 22.05)"/rpm/*/*.rpm; }

@test "it builds beside OpenHPC's Slurm, and installs only with that release, under either name (stand-in packages)" {
	build_project 22.05
	same "$(in_build_root 22.05 /build/src/tests/testbed/inside/build-rpm | xargs)" "slurm 22.05.11 slurm-ohpc 22.05.8"
	same "$(query --qf '%{RELEASE}')" 1.slurm22.05
}

@test "it has each file of make install, with the settings kept on an upgrade, and none writable by others" {
	stage=$(build_dir 22.05)/stage
	same "$(query --dump | awk '$5 !~ /^04/ { print $1 }' | grep -v -e /licenses/ -e .build-id | sed 's|.*/||; s/.gz$//' | sort)" \
		"$(find "$stage"/{etc,usr} ! -type d -printf '%f\n' | sort)"
	same "$(query --qf '[%{FILEFLAGS:fflags} %{FILENAMES}\n]' | grep ^c)" "cn /etc/retryd/retryd.conf"
	contains "$(query --list)" /usr/lib64/slurm/spank_retryd.so
	prints_nothing awk '$5 !~ /(644|755)$|^012/ || $6 != "root"' <(query --dump)
}

@test "it needs the libraries that it links, and no interpreter for its examples" {
	run query --requires
	for library in libslurm libmunge libjansson libsqlite3 libbpf; do contains "$output" "$library.so"; done
	output_lacks python
	output_lacks Rscript
}

@test "its scripts are whole shell, make the daemon's user, and unload the eBPF programs only at a removal" {
	for script in POSTIN PREUN POSTUN; do
		query --qf "%{$script}" | tee "$BATS_TEST_TMPDIR/$script" | sh -n
		lacks % cat "$BATS_TEST_TMPDIR/$script"
	done
	contains "$(<"$BATS_TEST_TMPDIR/POSTIN")" "systemd-sysusers /usr/lib/sysusers.d/retryd.conf"
	contains "$(query --list)" /usr/lib/sysusers.d/retryd.conf
	contains "$(<"$BATS_TEST_TMPDIR/PREUN")" '"$1" = 0 ] && [ -x /usr/libexec/retryd/retryd-witness'
	contains "$(query --list)" /usr/libexec/retryd/retryd-witness
}
