#!/usr/bin/env bats
# A kernel may take some of our eBPF programs and refuse others.
load ../cluster
export POLL_SECONDS=1

LOADER=/usr/libexec/retryd/retryd-witness

# without FUNCTION...: loads a copy of the programs that hooks functions which no kernel has instead.
without() {
	local name script=''
	for name; do script+="s/\\(fentry\\|fexit\\|fmod_ret\\|tp_btf\\)\\(\\/[_a-z0-9]*\\)$name/\\1\\2${name%?}X/g;"; done
	root sh -c "LC_ALL=C sed '$script' $LOADER >/root/loader && chmod +x /root/loader && $LOADER off && /root/loader on"
}

teardown() { root sh -c "$LOADER off; $LOADER on"; }

@test "this kernel takes every part, and check says so" {
	run root retryd check
	for words in "processes crashed" "refused allocations is loaded" "static arrays" "memory that they really use" "heaps of threads"; do
		[[ $output =~ (^|$'\n')ok[^$'\n']*$words ]] || fail "no '$words' in: $output"
	done
}

@test "with no hook on system calls, the guard still goes by real use, and the output names the cause" {
	run -0 without sys_mremap sys_exit
	contains "$output" "refused allocations are known only from a job's output"
	contains "$(root retryd check)" "refused allocations are known only from a job's output: the kernel does not take"
	run_job --mem=100M --mem-guard '/jobs/eat.bin 200'
	check_attempt "$job" '.reason == "OOM" and .guard == "auto" and .confidence == "likely"'
}

@test "with no hook for the guard, it falls back to ulimit, and refusals are still seen" {
	run -0 without enough_memory_mm
	contains "$(root retryd check)" "--mem-guard=auto falls back to ulimit"
	run_job --mem=100M --mem-guard '/jobs/eat.bin 200 2>/dev/null'
	check_attempt "$job" '.reason == "OOM" and .guard == "ulimit" and .confidence == "certain"'
}

@test "with tracepoints alone, as on RHEL for arm64, a silent refusal and a crash are still seen" {
	run -0 without do_exit sys_mmap vm_brk_flags enough_memory_mm file_open
	root test -e /sys/fs/bpf/retryd-3/on_late_exit -a -e /sys/fs/bpf/retryd-3/on_any_call
	run_job --mem=100M --mem-guard '/jobs/eat.bin 200 2>/dev/null; true'
	check_attempt "$job" '.reason == "OOM" and .guard == "ulimit" and .confidence == "certain"'
	run_job --mem=100M --mem-guard 'exec 2>/dev/null; /jobs/eat.bin 20; perl -e "kill SEGV, \$\$"; exit 1'
	check_attempt "$job" '.reason == "ERROR" and (.evidence | join(" ") | test("perl was ended by signal 11"))'
}
