#!/usr/bin/env bats
# Ubuntu 22.04 with a later kernel has this pair: Linux 6, and a libbpf from before 1.0.
load ../cluster

@test "configure and check name a libbpf that is too old for the kernel, and the guard falls back" {
	mkdir -p "$BATS_TEST_TMPDIR/usr/libexec/retryd"
	use_old_libbpf 22.05 "$BATS_TEST_TMPDIR"
	root dd of=/usr/libexec/retryd/retryd-witness <"$BATS_TEST_TMPDIR/usr/libexec/retryd/retryd-witness"
	root /usr/libexec/retryd/retryd-witness off
	service restart slurmd
	eventually "retryd check | grep 'libbpf is too old to read this kernel.*needs libbpf 1.0'"
	run_job --mem=100M --mem-guard '/jobs/eat.bin 200'
	check_attempt "$job" '.reason == "OOM" and .guard == "ulimit"'

	run -0 in_build_root 22.05 sh -ec 'cd /tmp; sed "s/^Version:.*/Version: 0.5.0/" /usr/lib/*/pkgconfig/libbpf.pc >libbpf.pc
		PKG_CONFIG_PATH=/tmp /build/src/configure'
	contains "$output" "WARNING: this libbpf cannot read the BTF of Linux 6"
}
