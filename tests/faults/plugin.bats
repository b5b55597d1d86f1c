#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

PLUGIN=/usr/lib/slurm/spank_retryd.so
STEPD=/usr/sbin/slurmstepd
AGENT=/usr/libexec/retryd/retryd-agent

teardown() {
	root sh -c "for file in $PLUGIN $STEPD $AGENT; do test ! -e \$file.real || mv \$file.real \$file; done"
	service restart slurmd
	root /testbed/wait-ready 1
}

@test "the plugin starts no thread" {
	run -0 user nm --dynamic --undefined-only $PLUGIN
	contains "$output" spank_get_item
	output_lacks pthread_create
}

@test "the plugin exports only SPANK's symbols" {
	symbols=$(user nm --dynamic --defined-only --format=just-symbols $PLUGIN)
	contains "$symbols" slurm_spank_init
	prints_nothing awk '!/^(slurm_spank_[a-z_]+|(spank_)?plugin_(name|type|version))$/' <<<"$symbols"
}

@test "a plugin that is left from another Slurm stops no job, and check names it" {
	root mv $PLUGIN $PLUGIN.real
	root python3 - <<-PYTHON
		import struct
		built = open("$PLUGIN.real", "rb").read()
		version = built.split(b"retryd plugin for Slurm\\0")[1][:4]
		open("$PLUGIN", "wb").write(built.replace(version, struct.pack("=I", 0x150800)))
	PYTHON
	service restart slurmd
	root /testbed/wait-ready 1
	run_job 'srun echo fine' 2>/dev/null
	same "$(grep -x fine <<<"$output") $(slurm_state "$job")" "fine COMPLETED"
	node_is_healthy
	run -1 user retryd check
	contains "$output" "$PLUGIN was built for Slurm 21.08, and this host has"
}

@test "the plugin and the agent are clean under valgrind, in a real slurmstepd" {
	for program in $STEPD $AGENT; do
		root mv "$program" "$program.real"
		root install -m 755 /dev/stdin "$program" <<-WRAPPER
			#!/bin/sh
			exec valgrind --leak-check=full --num-callers=40 --keep-debuginfo=yes --fullpath-after=/build/ \\
				--log-file=/tmp/valgrind.%p $program.real "\$@"
		WRAPPER
	done
	run_job --mem=1G --mem-guard=900M --start-jitter=200ms --stall-limit=5m --retry-key=k --retry=1 --retry-error=never \
		'srun -n1 sleep 2; echo $RETRYD_MEM_LIMIT_MB; exit 3'
	eventually '! pgrep memcheck'
	contains "$output" 900
	check_attempt "$job" '.reason == "ERROR" and .peak_mem_mb > 0'
	# One each for the script, the step and the epilog, at least.
	between "$(root sh -c 'grep -l "ERROR SUMMARY" /tmp/valgrind.*' | wc -l)" 3 99
	# Slurm has complaints of its own. One of ours has a file of ours in its stack.
	# Slurm points past the start of what it allocates, which valgrind takes for a possible leak.
	# And a child of the agent's makes one request, and leaves the freeing to its exit.
	run -0 root sh -c 'sed "s/^==[0-9]*== *//" /tmp/valgrind.*'
	prints_nothing awk -v RS= '/src\/(plugin|agent|rules|common)\/|spank_retryd/ && !/possibly lost.*slurm_x|lost in.*isolate_start/' <<<"$output"
}
