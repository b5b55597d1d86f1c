#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

setup_file() {
	user tee sized.sh <<-'SCRIPT'
		#!/bin/sh
		#SBATCH --mem=2G --time=5:00:00 --mem-guard
		/jobs/eat.bin 200 1
		[ -z "$INNER" ] || sbatch --parsable --hold --export=NONE sized.sh
	SCRIPT
	user sbatch --wait sized.sh
	user sbatch --wait -J per-cpu -c 2 --mem-per-cpu=1G --wrap '/jobs/eat.bin 200 1'
	run ! user sbatch --wait --retry-key=huge --mem=9G --mem-guard --wrap '/jobs/eat.bin 900000 0 900000'
}

teardown() {
	user scancel --me --state=pending
	reset_site
}

# asked [VARIABLE=VALUE]... sbatch ARGUMENT...: sets $sizes to the memory and time of a held job.
asked() {
	auto_sized env "$@"
	sizes=$(user squeue -h -j "$output" -o '%m %l')
}

hold=(--parsable --hold)

@test "a job is sized from its history, fits, and is told so" {
	asked sbatch "${hold[@]}" --auto-size sized.sh
	user scontrol release "$output"
	contains "${stderr-}" "--auto-size chose --mem=2"
	contains "${stderr-}" "--time=10:00 from 1 run with the name 'sized.sh'"
	wait_for_end "$output"
	check_attempt "$output" '.reason == "OK" and .mem_mb <= 300 and .time_limit_s == 600'
}

@test "a size on the command line wins, and only what is named is sized" {
	asked sbatch "${hold[@]}" --auto-size --mem 1G sized.sh -t 3
	same "$sizes" "1G 10:00"
	asked sbatch "${hold[@]}" -Ot 90 --auto-size sized.sh
	[[ $sizes == [23]??M\ 1:30:00 ]] || fail "$sizes"
	asked sbatch "${hold[@]}" --auto-size=Time sized.sh
	same "$sizes" "2G 10:00"
	asked sbatch "${hold[@]}" --auto-size=quiet sized.sh
	[[ -z ${stderr-} ]]
	asked sbatch "${hold[@]}" --auto-size --signal=USR1@60 --mem-guard=1G sized.sh
	same "$sizes" "2G 5:00:00"
	run -0 user sbatch --test-only --auto-size -n1 : -n1 sized.sh
	output_lacks chose
	run ! user sbatch --auto-size=cpus sized.sh
	contains "$output" "Write it as --auto-size,"
	run ! user srun --auto-size true
}

@test "memory that is asked for by the CPU stays so" {
	user tee per-cpu.sh <<<$'#!/bin/sh\n#SBATCH -J per-cpu -c 2 --mem-per-cpu=1G --auto-size=mem'
	asked sbatch "${hold[@]}" per-cpu.sh
	[[ $(user scontrol show job "$output") =~ MinMemoryCPU=1[2-5][0-9]M ]] || fail "$sizes"
}

@test "it works through RETRYD_OPTIONS, and passes nothing to a job from inside" {
	asked RETRYD_OPTIONS=--auto-size INNER=yes sbatch "${hold[@]}" sized.sh
	job=$output
	user scontrol release "$job"
	wait_for_end "$job"
	check_attempt "$job" '.mem_mb <= 300'
	same "$(user squeue -h -j "$(output_of "$job")" -o '%m %l')" "2G 5:00:00"
	run -0 user env RETRYD_OPTIONS=--auto-size srun true
	no_output
	asked RETRYD_OPTIONS=--auto-size sbatch "${hold[@]}" --auto-size=off sized.sh
	same "$sizes" "2G 5:00:00"
}

@test "with no history, or no answer in time, the script's own sizes hold" {
	asked sbatch "${hold[@]}" --auto-size -J new sized.sh
	same "$sizes" "2G 5:00:00"
	contains "${stderr-}" "there is no history with the name 'new' yet"
	AS=user2 asked sbatch "${hold[@]}" --auto-size -J sized.sh --wrap true
	AS=user2 user scancel "$output"
	contains "${stderr-}" "there is no history"
	root kill -STOP "$(service pid retryd)"
	run --separate-stderr user sbatch "${hold[@]}" --auto-size sized.sh
	root kill -CONT "$(service pid retryd)"
	contains "${stderr-}" "no answer in half a second"
	same "$(user squeue -h -j "$output" -o '%m %l')" "2G 5:00:00"
}

@test "it stays within the largest node, the partition's limits and the site's" {
	asked sbatch "${hold[@]}" --auto-size --retry-key=huge sized.sh
	same "$(user squeue -h -j "$output" -O tres-alloc:100 | grep -oP 'mem=\K[^,]+')" "$(user scontrol show node n1 | grep -oP 'CfgTRES=.*mem=\K[^,]+')"
	contains "${stderr-}" "which is over the largest node"
	root scontrol create partition=small nodes=ALL MaxMemPerNode=3072 MaxTime=6:00:00
	asked sbatch "${hold[@]}" --auto-size --retry-key=huge -p small sized.sh
	user scancel "$output"
	root scontrol delete partition=small
	same "$sizes" "3G 6:00:00"
	set_site max-retry-mem=2500M
	asked sbatch "${hold[@]}" --auto-size=mem --retry-key=huge sized.sh
	same "$sizes" "2500M 5:00:00"
}
