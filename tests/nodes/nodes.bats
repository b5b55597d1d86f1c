#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Jobs on two nodes, and retries from one to the other.
load ../cluster

teardown() { start_hub; }

@test "each component of a heterogeneous job is guarded by its own memory, and recorded" {
	job=$(user sbatch --parsable -w n1 --mem=100M --mem-guard : -w n2 --mem=200M \
		--wrap 'ulimit -d; srun --het-group=1 sh -c "ulimit -d"; exit 3')
	wait_for_end "$job"
	same "$(output_of "$job" | head -n 2)" $'92160\n184320'
	same "$(user retryd why "$job+0" --json | jq -c '[.job, .reason, .attempts[0].mem_mb]')" "[\"$job+0\",\"ERROR\",100]"
	check_attempt "$job+1" '.mem_mb == 200 and .nodes == "n2" and .peak_mem_mb > 0'
}

@test "a job on two nodes is one attempt, with the peak of its fullest node" {
	run_job -N2 --mem=200M 'srun -N1 -n1 -w n2 /jobs/eat.bin 100 1; exit 3'
	same "$(user retryd history --json --node n2 | grep -c "\"job\":\"$job\"")" 1
	eventually "retryd why $job --json | jq -e '.attempts[0].peak_mem_mb > 90'"
	same "$(attempts "$job" '[.reason, .nodes]')" '["ERROR","n[1-2]"]'
}

@test "a job that is cancelled keeps all of its nodes, though one finishes before the other" {
	job=$(submit -N2 'trap "sleep 2; exit" TERM; srun true; echo up; sleep 600 & wait')
	wait_for_output "$job" up
	user scancel "$job"
	wait_for_end "$job"
	same "$(attempts "$job" '[.reason, .nodes]')" '["CANCELLED","n[1-2]"]'
}

@test "it is one attempt too when the script runs on the second node, or there is no script" {
	run_job -N2 -C 'thin|fat' --batch=fat 'srun true; echo $SLURMD_NODENAME'
	same "$output $(attempts "$job" .reason)" "n2 OK"
	user srun -J scriptless -N2 false </dev/null || true
	eventually 'queue=$(squeue -h -n scriptless) && test -z "$queue" && retryd history --name scriptless | grep ERROR'
	same "$(user retryd history --json --name scriptless | wc -l)" 1
}

@test "a rank that is refused memory is the cause, not the connection that its peer then loses" {
	run_job -N2 --mem=100M --mem-guard --retry 'srun python3 /jobs/ranks.py 120'
	contains "$output" ConnectionResetError
	same "$(attempts "$job" '[.reason, .mem_mb]')" '["OOM",100] ["OK",200]'
}

@test "a stall limit stops a job only when all of its nodes are idle" {
	submit_scenarios 27
	started short-steps -N2 --stall-limit=6s 'for _ in {1..6}; do srun -N1 -n1 -w n2 timeout 2 sha256sum /dev/zero; done; true'
	started stalled -N2 --stall-limit=6s 'srun sleep 600'
	scenario 27
	output_lacks ignored
	collect short-steps
	same "$(reason_of "$job")" OK
	collect stalled
	same "$(reason_of "$job") $(slurm_state "$job")" "STALL FAILED"
}

@test "a node that cannot reach the hub is not taken for idle" {
	ON=n2 root sh -c 'echo "hub = hub:1" >/etc/retryd/retryd.conf'
	run_job -N2 --stall-limit=5s 'srun -N1 -n1 -w n2 timeout 12 sha256sum /dev/zero; true'
	ON=n2 reset_site
	same "$(reason_of "$job")" OK
}

WHERE='echo "on $SLURMD_NODENAME with $SLURM_MEM_PER_NODE"'

ran() {
	collect "$1"
	grep '^on ' <<<"$output" | xargs
}

@test "retries move: to another node, to the next kind, and under an added constraint" {
	# Which node Slurm would choose first depends on its release.
	root scontrol update nodename=n2 state=drain reason=test
	started constrained --mem=10M -C 'thin|x86' --retry=2 --retry-error=constraint=IB "$WHERE; exit 1"
	wait_for_start "$(<"$BATS_FILE_TMPDIR/constrained")"
	root scontrol update nodename=n2 state=resume
	same "$(ran constrained)" "on n1 with 10 on n2 with 10 on n2 with 10"
	# That retry may have left n1 a copy of the nodes in which n2 is drained, and a copy serves for 2 s.
	ON=n1 root rm -rf /run/retryd/cache
	started other --mem=10M --retry-error=other-node "$WHERE; ((RETRYD_ATTEMPT == 2))"
	same "$(ran other)" "on n1 with 10 on n2 with 10"
	contains "$(user scontrol show job "$(<"$BATS_FILE_TMPDIR/constrained")")" "Features=(thin|x86)&IB "
	started larger --mem=10M --retry-error=mem=next-node "$WHERE; exit 1"
	same "$(ran larger)" "on n1 with 10 on n2 with 65536"
}

@test "a job whose GRES only the small node has is raised no further than that node" {
	run_job --gres=widget --mem=12G --retry-error=mem=x2 "$WHERE; exit 1"
	same "$(grep '^on ' <<<"$output" | xargs)" "on n1 with 12288 on n1 with 16384"
	contains "$output" "cannot rise above 16G, the most that a node it can use has"
}

HOPS='echo "on $SLURMD_NODENAME with $RETRYD_MEM_LIMIT_MB after ${RETRYD_LAST_REASON-nothing}"'

@test "the last reason, the guard's size and the count of preemptions follow a job to another node" {
	run_job --mem=100M --mem-guard=50M --retry=1 --retry-oom=constraint=fat "$HOPS
		((RETRYD_ATTEMPT > 1)) || { scontrol requeue \$SLURM_JOB_ID; sleep 600; }; /jobs/eat.bin 70"
	same "$(grep '^on ' <<<"$output" | xargs)" \
		"on n1 with 50 after nothing on n1 with 50 after PREEMPTED on n2 with 100 after OOM"
	same "$(attempts "$job" .reason)" "PREEMPTED OOM OK"
}

@test "with the hub away a job is still retried, within its budget, and its history arrives later" {
	ON=hub service stop retryd
	run_job --mem=10M --retry=2 --retry-error=mem=x2,other-node 'echo "on $SLURMD_NODENAME after $RETRYD_LAST_REASON"; exit 1'
	run -3 user retryd why "$job"
	contains "$output" "cannot reach the hub at hub:6829"
	same "$(output_of "$job" | grep '^on ' | xargs)" "on n1 after on n2 after UNKNOWN on n2 after ERROR"
	start_hub
	eventually "test \$(retryd why $job --json | jq '.attempts | length') = 3"
	same "$(attempts "$job" .mem_mb)" "10 20 40"
}

@test "a job on two nodes that prints an old log about memory is not OOM" {
	for line in 'srun: error: n2: task 1: Out Of Memory' 'slurmstepd: error: StepId=999.0 exceeded memory limit (2 > 1), being killed'; do
		run_job -N2 "echo '$line'; exit 1"
		same "$(reason_of "$job")" ERROR
	done
}

@test "next and retry work from the submit host" {
	run_job --mem=100M --mem-guard=80M,keep-going '/jobs/eat.bin 120'
	contains "$(user retryd next "$job")" "--mem=200M --time=1-00:00:00 --mem-guard=160M,keep-going"
	contains "$(advice_of "$job")" "--mem-guard=160M,keep-going"
	user retryd retry "$job"
	wait_for_end "$job"
	same "$(attempts "$job" .reason)" "OOM OK"
}

@test "a job that fails only on one node is told so" {
	script='[ "$SLURMD_NODENAME" = n1 ]'
	for node in n1 n2 n2; do
		job=$(submit -J choosy -w $node "$script")
		wait_for_end "$job"
		eventually "retryd why $job"
	done
	same "$(attempt "$job" '.changed | join(" ")')" 'Of its latest runs, it has failed only on n2: 2 times. Its node is n2, and was n1.'
}
