#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

@test "a job that ends while the controller is away is recorded once, and the log says what was missing" {
	job=$(submit 'echo up; until test -e go-$SLURM_JOB_ID; do sleep 0.2; done; exit 3')
	wait_for_output "$job" up
	service stop slurmctld
	user touch "go-$job"
	eventually "retryd history --json | grep '\"job\":\"$job\"'"
	service start slurmctld
	wait_for_end "$job"
	same "$(attempts "$job" '[.reason, .time_limit_s]')" '["ERROR",86400]'
	contains "$(root grep "job $job:" /var/log/slurm/slurmd.log)" "Slurm did not answer"
	node_is_healthy
}

@test "when job ids begin again, why tells of the new job, and history keeps both" {
	run_job -J old --retry=1 --retry-error=same false
	reused=$job
	service stop slurmctld
	service stop slurmd
	root sh -c "rm -r /var/lib/slurm/slurmctld/* /var/lib/slurm/slurmd/*; echo FirstJobId=$reused >>/etc/slurm/slurm.conf"
	restart_slurm
	run_job -J new --retry 'echo "attempt $RETRYD_ATTEMPT"'
	same "$job $output" "$reused attempt 1"
	same "$(user retryd why "$job" --json | jq -c '[.name, (.attempts | map(.reason))]')" '["new",["OK"]]'
	same "$(user retryd history --name old --json | wc -l)" 2
	node_is_healthy
}

@test "an epilog that outlives its slurmd leaves the job's next attempt alone" {
	root cc -shared -fPIC -o /opt/late.so /jobs/late_epilog.c
	root sh -c 'sed -i "1i optional /opt/late.so" /etc/slurm/plugstack.conf; touch /run/hold-next-epilog'
	job=$(submit --retry-error=same --retry=2 'echo "attempt $RETRYD_ATTEMPT"; ((RETRYD_ATTEMPT > 1)) || exit 1
		until test -e go-$SLURM_JOB_ID; do sleep 0.2; done; /jobs/eat.bin 50')
	eventually 'test -e /run/epilog-is-held'
	epilog=$(root pgrep -f 'slurmstepd spank epilog')
	root kill -KILL "$(service pid slurmd)"
	# The usual cure for a node that is stuck in completing.
	root sh -c 'scontrol update nodename=n1 state=down reason=stuck; scontrol update nodename=n1 state=resume'
	service restart slurmd
	wait_for_output "$job" '^attempt 2'
	root rm /run/epilog-is-held
	eventually "! test -e /proc/$epilog"
	reset_site
	meanwhile=$(attempts "$job" .reason)
	user touch "go-$job"
	wait_for_end "$job"
	same "$meanwhile, $(attempts "$job" .reason)" "ERROR, ERROR OK"
	check_attempt "$job" '.peak_mem_mb >= 50'
	node_is_healthy
}

@test "with no hub, a node that has rebooted records what was running as NODE_FAIL" {
	job=$(submit --no-requeue 'sleep 2; echo up; sleep 600')
	wait_for_output "$job" up
	service stop retryd
	# The daemon finds no agent, /run empty, and a machine that has only just started.
	root pkill -KILL -f "retryd-agent job $job\$"
	root sh -c 'mv /run/retryd/jobs /run/jobs.kept; exec unshare --time --boottime "-$(cut -d . -f 1 /proc/uptime)" /testbed/service start retryd'
	eventually "retryd history --reason NODE_FAIL --json | grep '\"job\":\"$job\"'"
	root sh -c 'rm -rf /run/retryd/jobs; mv /run/jobs.kept /run/retryd/jobs'
	service restart retryd
	user scancel "$job"
}
