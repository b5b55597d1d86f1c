#!/usr/bin/env bats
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
