#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

AGENT=/usr/libexec/retryd/retryd-agent
FAILS_ONCE='echo "ran with $SLURM_MEM_PER_NODE"; ((RETRYD_ATTEMPT > 1))'

teardown() {
	root sh -c "test ! -e $AGENT.real || mv $AGENT.real $AGENT"
	service start slurmctld
	service start retryd
	reset_site
	restore_slurm
}

# Each task ran once as submitted, and exactly once more with twice the memory.
retried_once() {
	wait_for_end "$1"
	same "$(user sh -c "for file in slurm-$1_*.out; do grep '^ran' \$file | xargs; done" | sort | uniq -c | xargs)" \
		"$2 ran with 10 ran with 20"
}

@test "a cancelled job never comes back, whenever the scancel lands" {
	# From before the script ends until after the requeue, in steps of 4 ms.
	job=$(submit --array=0-39 --mem=10M --retry-error=mem=x2 'echo ran
		setsid -f sh -c "sleep $((SLURM_ARRAY_TASK_ID * 4))e-3; scancel ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; sleep 0.03; exit 1')
	wait_for_end "$job"
	same "$(user squeue -h -r -t all -j "$job" -o %T | sort | uniq -c | xargs)" "40 CANCELLED"
	same "$(user sh -c "cat slurm-${job}_*.out" | grep -c 'Attempt 2')" 0
}

@test "the agent may be killed between any two of its steps" {
	# Each step is a child process, an answer or a delivery. Each task's first agent dies before another.
	root mv $AGENT $AGENT.real
	root install -m 755 /dev/stdin $AGENT <<-'WRAPPER'
		#!/bin/bash
		mkdir "/tmp/agent of $1" 2>/dev/null || exec "$0.real" "$@"
		DIE_AT=$((${1#job } % 40 + 1)) LD_PRELOAD=/jobs/die.bin exec "$0.real" "$@"
	WRAPPER
	job=$(submit --array=1-40 --mem=10M --retry-error=mem=x2 "$FAILS_ONCE")
	retried_once "$job" 40
	root test -e /tmp/died-15
	# So no later step was left untried.
	root test ! -e /tmp/died-40
}

@test "a job whose agent is killed while it runs is retried by the next, with what the first had measured" {
	job=$(submit --mem=100M --retry-error=mem=x2 '((RETRYD_ATTEMPT > 1)) && exit; /jobs/eat.bin 60 2
		until test -e go-$SLURM_JOB_ID; do sleep 0.2; done; exit 1')
	AS=root eventually "jq -e '.report.peak_kb > 60000' /var/lib/retryd-agent/$job-*.json"
	root pkill -KILL -f "retryd-agent job $job\$"
	user touch "go-$job"
	wait_for_end "$job"
	same "$(attempts "$job" '[.mem_mb, .peak_mem_mb >= 60]')" '[100,true] [200,false]'
}

@test "with the daemon stopped, a job is still retried, within its budget" {
	service stop retryd
	run_job --mem=10M --retry=2 --retry-error=mem=x2 'echo "$RETRYD_LAST_REASON"; exit 1'
	service start retryd
	eventually "retryd why $job | grep 'attempt 3'"
	same "$(attempts "$job" .mem_mb)" "10 20 40"
	contains "$output" UNKNOWN
}

@test "a frozen daemon is waited for once as an attempt begins and once as it ends, not at each step of its retry" {
	eventually 'retryd history'
	root kill -STOP "$(service pid retryd)"
	run_job --retry-error=same "$FAILS_ONCE"
	root kill -CONT "$(service pid retryd)"
	same "$(root grep -c "job $job: the daemon .* does not answer" /var/log/slurm/slurmd.log)" 4
	eventually "retryd why $job | grep 'succeeded on attempt 2'"
}

@test "an outage of the controller that outlasts the hook only delays the retry" {
	job=$(submit --array=1-3 --mem=10M --retry-error=mem=x2 "echo up; until test -e go-\$SLURM_ARRAY_JOB_ID; do sleep 0.2; done; $FAILS_ONCE")
	# On each task: Slurm may hear of a failure before our requeue, and holds that against a whole array for good.
	dependent=$(submit --dependency="afterok:${job}_1:${job}_2:${job}_3" --kill-on-invalid-dep=yes true)
	eventually "test \$(cat slurm-${job}_*.out | grep -c up) = 3"
	service stop slurmctld
	user touch "go-$job"
	AS=root eventually "test \$(grep -c 'goes on in the background' /var/log/slurm/slurmd.log) -ge 3"
	service start slurmctld
	retried_once "$job" 3
	wait_for_end "$dependent"
	same "$(slurm_state "$dependent")" COMPLETED
}

@test "a node that is drained for now does not end the retries" {
	job=$(submit --array=1 --mem=10M --retry-error=mem=x2 "until test -e go-\$SLURM_ARRAY_JOB_ID; do sleep 0.2; done; $FAILS_ONCE")
	wait_for_start "${job}_1"
	root scontrol update nodename=n1 state=drain reason=test
	user touch "go-$job"
	eventually "retryd why $job"
	root scontrol update nodename=n1 state=resume
	retried_once "$job" 1
}

@test "the site's ceilings hold" {
	set_site max-retry=2 max-retry-mem=30M
	memory=$(submit --mem=10M --retry=9 --retry-error=mem=x4 'exit 1')
	run_job --retry=9 --retry-error=same,delay=0 'exit 1'
	contains "$output" "the 2 retries that the site allows"
	wait_for_end "$memory"
	contains "$(output_of "$memory")" "cannot rise above 30M, the site's ceiling"
}

# Slurm sets the submit time anew at a requeue.
is_retried_at_once() {
	local job submitted begins
	job=$(submit --retry=1 --retry-error=same,delay=20s false)
	eventually "retryd why $job --json | grep '\"retried\":true' && squeue -h -j $job -t PD | grep ."
	read -r submitted begins < <(user env SLURM_TIME_FORMAT=%s squeue -h -j "$job" -O SubmitTime,EligibleTime)
	user scancel "$job"
	between $((begins - submitted)) 0 35
}

@test "the site's rate spaces out one user's new attempts, and holds up no other user's, nor any once they are cancelled" {
	set_site retries-per-minute=1
	job=$(submit --array=1-4 --mem=10M --retry-error=same,delay=0 'exit 1')
	eventually "test \$(retryd why $job --json | grep -c '\"retried\":true') = 4 && squeue -h -r -j $job -t PD | wc -l | grep -x 4"
	mapfile -t begins < <(user env SLURM_TIME_FORMAT=%s squeue -h -r -j "$job" -O EligibleTime | sort -n)
	between $((begins[3] - begins[0])) 179 190
	AS=user2 is_retried_at_once
	user scancel "$job"
	is_retried_at_once
	root sh -c 'rm /run/retryd/agents/retries-*'
}

@test "it works on a site with JobRequeue=0" {
	change_slurm 'echo JobRequeue=0 >>slurm.conf'
	retried_once "$(submit --array=1 --mem=10M --retry-error=mem=x2 "$FAILS_ONCE")" 1
}
