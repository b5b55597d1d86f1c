#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Two nodes and a submit host. Each node's daemon knows what ran on that node.
load ../cluster

@test "each component of a heterogeneous job is guarded by its own memory, and recorded" {
	job=$(user sbatch --parsable -w n1 --mem=100M --mem-guard : -w n2 --mem=200M \
		--wrap 'ulimit -d; srun --het-group=1 sh -c "ulimit -d"; exit 3')
	wait_for_end "$job"
	same "$(output_of "$job")" $'92160\n184320'
	same "$(ON=n1 user retryd why "$job+0" --json | jq -c '[.job, .reason, .attempts[0].mem_mb]')" "[\"$job+0\",\"ERROR\",100]"
	ON=n2 check_attempt "$job+1" '.mem_mb == 200 and .nodes == "n2" and .peak_mem_mb > 0'
}

@test "a node that saw only a part of a job does not guess at its end" {
	run_job -N2 'srun true; exit 3'
	ON=n1 check_attempt "$job" '.reason == "ERROR" and .nodes == "n[1-2]"'
	same "$(ON=n2 reason_of "$job")" UNKNOWN
}

@test "a stall limit never stops a job whose work is on another node" {
	run_job -N2 --stall-limit=5s 'srun -N1 -n1 -w n2 timeout 9 sha256sum /dev/zero; true'
	contains "$output" "--stall-limit is ignored"
	same "$(ON=n1 reason_of "$job")" OK
}

WHERE='echo "on $SLURMD_NODENAME with $SLURM_MEM_PER_NODE"'

ran() {
	collect "$1"
	grep '^on ' <<<"$output" | xargs
}

@test "retries move: to another node, to the next kind, and under an added constraint" {
	started other --mem=10M --retry-error=other-node "$WHERE; ((RETRYD_ATTEMPT == 2))"
	started constrained --mem=10M -C 'thin|x86' --retry=2 --retry-error=constraint=IB "$WHERE; exit 1"
	same "$(ran other)" "on n1 with 10 on n2 with 10"
	same "$(ran constrained)" "on n1 with 10 on n2 with 10 on n2 with 10"
	contains "$(user scontrol show job "$(<"$BATS_FILE_TMPDIR/constrained")")" "Features=(thin|x86)&IB "
	started larger --mem=10M --retry-error=mem=next-node "$WHERE; exit 1"
	same "$(ran larger)" "on n1 with 10 on n2 with 65536"
}

@test "a job whose GRES only the small node has is raised no further than that node" {
	run_job --gres=widget --mem=12G --retry-error=mem=x2 "$WHERE; exit 1"
	same "$(grep '^on ' <<<"$output" | xargs)" "on n1 with 12288 on n1 with 16384"
	contains "$output" "as Slurm refuses more"
}
