#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The kernel's kill for memory, on a node that does not run the script.
load ../cluster
export POLL_SECONDS=1

setup_file() {
	submit_scenarios 15
	started guarded -N2 --mem=100M --mem-guard=cgroup --retry \
		'srun -N1 -n1 -w n2 sh -c "/jobs/eat.bin 150 || sleep 600" || sleep 600; echo "attempt $RETRYD_ATTEMPT went on"'
	started hidden -N2 --mem=100M 'srun -N1 -n1 -w n2 sh -c "/jobs/eat.bin 150; true" 2>/dev/null; true'
}

@test "a rank that is killed on the second node is OOM there, and not NETWORK" {
	scenario 15
	contains "$output" ConnectionResetError
	contains "$output" "of step 0 on n2 for memory"
	same "$(attempts "$job" .confidence)" certain
}

@test "so is a kill that the job hides" {
	collect hidden
	same "$(reason_of "$job")" OOM
	contains "$(evidence_of "$job")" "on n2"
}

@test "the guard stops the job from the second node, and it gets one retry, with more memory" {
	collect guarded
	same "$(attempts "$job" '[.reason, .mem_mb]')" '["OOM",100] ["OK",200]'
	same "$(grep -c 'ran out of memory' <<<"$output")" 1
	same "$(grep 'went on' <<<"$output")" "attempt 2 went on"
	ON=hub lacks "JobId=$job OOM failure" root cat /var/log/slurm/slurmctld.log
}

@test "with the hub away, what srun printed still makes it OOM" {
	ON=hub service stop retryd
	job=$(submit_scenario 15)
	wait_for_end "$job"
	contains "$(output_of "$job")" "ran out of memory (OOM)"
	start_hub
	eventually "retryd why $job --json | grep certain"
	same "$(attempts "$job" .reason)" OOM
}
