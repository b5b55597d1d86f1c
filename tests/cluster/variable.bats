#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# RETRYD_OPTIONS, and retryd status: for tools that hide the sbatch line.
load ../cluster

with_options() { user env RETRYD_OPTIONS="$1" "${@:2}" </dev/null; }

wrapped() {
	job=$(with_options "$1" sbatch --parsable --mem=100M "${@:3}" --wrap "$2")
	wait_for_end "$job"
	output=$(output_of "$job")
}

@test "the variable carries our options, however it is spaced, and also under --export=NONE" {
	wrapped $' --MEM-GUARD=50%\t--start-jitter 100ms-100ms retry-key=k\r\n' 'echo $RETRYD_MEM_LIMIT_MB $RETRYD_JITTER_MS' --export=NONE
	same "$output $(user retryd why "$job" --json | jq -r .key)" "50 100 k"
}

@test "the command line wins over it" {
	wrapped --mem-guard=50% 'echo $RETRYD_MEM_LIMIT_MB' --mem-guard=70%
	same "$output" 70
}

@test "a mistake in it is refused, by name" {
	run ! with_options --mem-guard=lots sbatch --wrap true
	contains "$output" "RETRYD_OPTIONS: --mem-guard: 'lots'"
	run ! with_options --mem=4G srun true
	contains "$output" "'--mem' is not one of retryd's options"
}

@test "it does not reach a job that the job submits, unless the job sets it" {
	wrapped '--mem-guard --start-jitter=100ms' 'sbatch --parsable --wrap "env | grep -i retryd; ulimit -d"
		RETRYD_OPTIONS=--mem-guard=30M sbatch --parsable --wrap "ulimit -d"'
	mapfile -t children <<<"$output"
	wait_for_end "${children[0]},${children[1]}"
	same "$(output_of "${children[0]}") $(output_of "${children[1]}")" "unlimited 30720"
	same "$(with_options --mem-guard salloc -Q sh -c 'echo "[$RETRYD_OPTIONS]"')" "[]"
}

@test "srun and salloc take what applies to them, and a step takes nothing" {
	same "$(with_options '--mem-guard --retry' srun -Q --mem=100M sh -c 'ulimit -d; printenv RETRYD_OPTIONS; true')" 92160
	same "$(with_options '--mem-guard --retry' salloc -Q --mem=100M srun sh -c 'ulimit -d')" 92160
	run_job 'RETRYD_OPTIONS=--mem-guard srun sh -c "ulimit -d"'
	same "$output" unlimited
}

@test "its retries give way to --no-requeue, and say so" {
	run -0 with_options --retry sbatch --no-requeue --wrap true
	contains "$output" "its --retry is left out"
}

@test "status calls a requeued job running until its last attempt has ended" {
	job=$(with_options --retry-error=same sbatch --parsable --wrap 'test $RETRYD_ATTEMPT = 2')
	same "$(user sh -c "until [ \"\$word\" = success ] || [ \"\$word\" = failed ]; do word=\$(retryd status $job); echo \$word; sleep 0.1; done" | uniq | xargs)" "running success"
	same "$(attempts "$job" .reason)" "ERROR OK"
	run_job false
	same "$(user retryd status "$job;testbed") $(user retryd status 999999)" "failed failed"
}
