#!/usr/bin/env bats
load ../cluster

refused() {
	run ! user "${CLIENT:-sbatch}" "$1" "${LAST:---wrap=true}"
	contains "$output" "${1%%=*}: "
	contains "$output" "$2"
	contains "$output" "Write it as ${1%%=*}"
	output_lacks Submitted
}

@test "sbatch refuses a bad guard, names the cause and shows a right form" {
	refused --mem-guard=150% "from 1% to 100%"
	refused --mem-guard=lots "'lots' is not a size"
	refused --mem-guard=-4G negative
	refused --mem-guard=99999999999999999999999G "above the limit"
	refused --mem-guard=ulimit,cgroup "second mode"
}

@test "sbatch refuses a bad jitter" {
	refused --start-jitter=10s-1s "ends (1s) before it begins (10s)"
	refused --start-jitter=-5 negative
	refused --start-jitter=18446744073709551617 "above the limit"
}

@test "srun and salloc refuse bad values too" {
	CLIENT=srun LAST=true refused --mem-guard=0 "a cap of 0"
	CLIENT=salloc LAST=true refused --start-jitter=soon "not a duration"
}

@test "a bad value in an #SBATCH line is refused" {
	run ! submit $'#SBATCH --mem-guard=lots\ntrue'
	contains "$output" "--mem-guard: 'lots'"
}

@test "the command line overrides the script, and case and spaces do not matter" {
	run_job --mem=1G --mem-guard=' 0.5 GiB , VMEM' $'#SBATCH --mem-guard=10%\nulimit -v'
	same "$output" 524288
}

@test "a value forged in the environment is checked on the node, and stops no job" {
	for forged in _SLURM_SPANK_OPTION_retryd_mem_guard=500% _SLURM_SPANK_OPTION_retryd_start_jitter=-1; do
		job=$(user env "$forged" sbatch --parsable --wrap 'ulimit -d')
		wait_for_end "$job"
		contains "$(output_of "$job")" "retryd: ignoring --"
		contains "$(output_of "$job")" unlimited
		same "$(reason_of "$job")" OK
	done
	node_is_healthy
}

@test "a note forged past sbatch is checked on the node as well" {
	run_job 'SLURM_SPANK_RETRYD_OPTIONS="mem-guard=9999% nonsense" srun sh -c "ulimit -d"'
	contains "$output" "retryd: ignoring"
	contains "$output" unlimited
}

@test "options survive --export=NONE" {
	run_job --export=NONE --mem=100M --mem-guard 'ulimit -d; srun /bin/sh -c "ulimit -d"'
	same "$output" $'92160\n92160'
}

@test "sbatch --help lists the options" {
	run -0 user sbatch --help
	contains "$output" --mem-guard
	contains "$output" --start-jitter
}
