#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown() { reset_site; }

setup_file() {
	user tee probe.sh <<<$'#!/bin/bash\nenv | grep -i retryd; echo $(ulimit -d) $(ulimit -v) $(ulimit -x)' >/dev/null
}

child_is_untouched() {
	wait_for_end "$1"
	same "$(output_of "$1")" "unlimited unlimited unlimited"
	check_attempt "$1" '.jitter_ms == null and .guard_mb == null'
}

@test "a job submitted from a guarded job gets none of its cap, jitter or variables" {
	for mode in ulimit vmem; do
		run_job --mem=1G --mem-guard=$mode --start-jitter=100ms 'sbatch --parsable --mem=4G probe.sh'
		child_is_untouched "$output"
	done
}

@test "nor when it is submitted from an emptied environment, or from a step" {
	run_job --mem=1G --mem-guard 'env -i PATH=$PATH sbatch --parsable probe.sh'
	child_is_untouched "$output"
	run_job --mem=1G 'srun --mem-guard --start-jitter=100ms sbatch --parsable probe.sh'
	child_is_untouched "$output"
}

@test "nor when it is submitted from salloc's shell" {
	child_is_untouched "$(user salloc -Q --mem-guard --start-jitter=100ms sbatch --parsable probe.sh)"
}

@test "nor when srun makes a new allocation from inside" {
	run_job --mem=1G --mem-guard --start-jitter=100ms 'unset ${!SLURM_JOB@}; srun -Q bash probe.sh'
	same "$output" "unlimited unlimited unlimited"
}

@test "what Java is told of the guard comes before the user's own options, and does not leak" {
	show='printenv JAVA_TOOL_OPTIONS'
	job=$(user env JAVA_TOOL_OPTIONS=-Xss1m sbatch --parsable --mem=40M --mem-guard --wrap "$show; sbatch --parsable --wrap '$show'")
	wait_for_end "$job"
	mapfile -t lines < <(output_of "$job")
	[[ ${lines[0]} == '-XX:MaxRAM=36m '*' -Xss1m' ]]
	wait_for_end "${lines[1]}"
	same "$(output_of "${lines[1]}")" -Xss1m
}

@test "a guarded child gets its own, larger cap" {
	run_job --mem=200M --mem-guard 'sbatch --parsable --mem=2000M --mem-guard --wrap "ulimit -d"'
	wait_for_end "$output"
	same "$(output_of "$output")" 1843200
}

@test "a job that asks for nothing sees just what it would without the plugin" {
	script='env | grep -vE "^SLURM_(JOB_?ID|JOB_SLUID|TASK_PID|JOB_(START|END)_TIME)=" | sort; ulimit -a; ulimit -Ha
		ls /proc/self/fd; grep ^Sig[BIC] /proc/self/status; cat /proc/$$/comm; exit 3'
	run_job "$script"
	with_plugin=$output
	same "$(reason_of "$job")" ERROR
	root sh -c ': >/etc/slurm/plugstack.conf'
	run_job "$script"
	diff <(echo "$output") <(echo "$with_plugin")
}

@test "plain jobs that succeed share their requests, and have a whole record" {
	eventually 'queue=$(squeue -h) && test -z "$queue" && retryd history'
	root sdiag --reset
	job=$(submit -J plain --array=1-60 --time=7 --mem-per-cpu=20M -c2 'echo ran')
	user srun -Q -J plain --time=7 --mem-per-cpu=20M -c2 true
	eventually "test \$(cat slurm-${job}_*.out | wc -l) = 60 && ! pgrep -x slurmstepd"
	records=$(user retryd history --name plain --json | jq -c '[.reason, .exit_code, .time_limit_s, .mem_mb, .attempt]')
	requests=$(root sdiag | awk '/REQUEST_JOB_(USER_)?INFO/ { sub(/.*count:/, ""); sum += $1 } END { print sum }')
	same "$(sort <<<"$records" | uniq -c | sed 's/^ *//')" '61 ["OK",0,420,40,1]'
	between "$requests" 1 6
}

@test "a script that exits 0 on Slurm's signal is no plain success" {
	job=$(submit 'trap "exit 0" TERM; echo up; sleep 600 & wait')
	wait_for_output "$job" up
	user scancel "$job"
	AS=root eventually "grep 'job $job of' /var/log/retryd.out"
	same "$(service log retryd | grep -m 1 "job $job of")" "retryd: job $job of uid 2001, attempt 1: CANCELLED"
}

@test "no path of a job shows in the agent's arguments" {
	agent=/usr/libexec/retryd/retryd-agent
	root sh -c "mv $agent $agent.real; printf '#!/bin/sh\necho \"\$*\" >>/tmp/arguments; exec \$0.real \"\$@\"\n' >$agent; chmod 755 $agent"
	job=$(submit -o secret-project.out 'exit 1')
	wait_for_end "$job"
	root mv $agent.real $agent
	contains "$(root cat /tmp/arguments)" "job $job"
	lacks secret root cat /tmp/arguments
}

@test "a guarded job that succeeds costs the controller one request, however many steps it has" {
	eventually 'queue=$(squeue -h) && test -z "$queue" && retryd history'
	root sdiag --reset
	job=$(submit -n2 --mem-guard --start-jitter=100ms 'srun true; srun true; srun true')
	eventually "retryd history --json | grep '\"job\":\"$job\"' && ! ls /proc/*/exe -l | grep slurmstepd"
	eventually 'sinfo -h -o %t | grep -x idle'
	contains "$(root sdiag | grep REQUEST_JOB_INFO_SINGLE)" "count:1 "
	same "$(root sdiag | grep -oE 'REQUEST_[A-Z_]*INFO[A-Z_]*' | grep -vE 'STATS|NODE|PARTITION|ALLOC' | xargs)" REQUEST_JOB_INFO_SINGLE
}

@test "nothing of a job is left on the node" {
	run_job --start-jitter=100ms 'srun true'
	user salloc -Q --start-jitter=100ms srun true
	eventually 'queue=$(squeue -h) && test -z "$queue"'
	prints_nothing root ls /run/retryd/jobs
	AS=root eventually '! pgrep retryd-agent && test -z "$(ls /var/lib/retryd-agent)"' 30
}

@test "a job has one agent, however many steps it has" {
	job=$(submit -n2 --mem-guard --retry --stall-limit=5m 'srun --overlap -n1 sleep 600 & srun --overlap -n1 sh -c "echo up; sleep 600"')
	wait_for_output "$job" up
	agents=$(root pgrep -c -f "retryd-agent job $job\$")
	user scancel "$job"
	same "$agents" 1
}
