#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Retries on sites with rate limits, outages and short timeouts. None may cost a node.
load ../cluster

AGENT=/usr/libexec/retryd/retryd-agent
WAITS_THEN_GROWS='echo "up $SLURM_MEM_PER_NODE"; until test -e go-$SLURM_JOB_ID; do sleep 0.2; done; /jobs/eat.bin 24'

teardown() {
	ON=n1 root sh -c "test ! -e $AGENT.real || mv $AGENT.real $AGENT"
	ON=hub service start slurmctld
	root scancel --user user1
	eventually 'queue=$(squeue -h) && test -z "$queue"'
	start_hub
	on_all_hosts restore_slurm
	root /testbed/wait-ready 2
}

change_site() {
	on_all_hosts change_slurm "$1"
	root /testbed/wait-ready 2
}

no_node_was_drained() { prints_nothing root sinfo -h -R; }

# survives_storm TASKS COMMAND: the owner runs squeue once a second, and must never be throttled.
survives_storm() {
	local tasks=$1
	ON=hub root truncate -s 0 /var/log/slurm/slurmctld.log
	job=$(user sbatch --parsable -a "0-$((tasks - 1))" --mem=20M --mem-guard --retry --wrap "$2")
	user timeout 400 sh -c 'until queue=$(squeue -h) && test -z "$queue"; do sleep 1; done'
	ON=hub lacks "rate limit" root cat /var/log/slurm/slurmctld.log
	no_node_was_drained
	eventually "test \$(retryd history --json | grep -c '\"job\":\"${job}_') = $((2 * tasks))" ||
		fail "$(user retryd why "$job" --json | jq -c 'select(.attempts | length != 2)' | head -n 3)"
	same "$(attempts "$job" '[.reason, .action]' | sort | uniq -c | sed 's/^ *//')" \
		"$tasks"' ["OOM","memory 20M -> 40M"] ["OK",null]'
	same "$(root squeue -h -r -t all -j "$job" -o '%T %m' | sort | uniq -c | xargs)" "$tasks COMPLETED 40M"
}

count_of() { root sdiag | awk -v name="$1" '$1 ~ "^(" name ")$" { sub(/.*count:/, ""); sum += $1 } END { print sum + 0 }'; }

@test "under rl_enable, 100 tasks that fail together are all cured, in few changes" {
	change_site 'echo SlurmctldParameters=rl_enable >>slurm.conf'
	survives_storm 100 'sleep 10; /jobs/eat.bin 24'
	between "$(count_of REQUEST_UPDATE_JOB)" 1 70
}

@test "under rl_enable, a storm of 500 tasks is cured, and squeue is never throttled" {
	change_site 'echo SlurmctldParameters=rl_enable >>slurm.conf'
	survives_storm 500 '/jobs/eat.bin 24'
	# The log would have shown it.
	user timeout 5 sh -c 'for _ in $(seq 40); do squeue; done' || true
	contains "$(ON=hub root cat /var/log/slurm/slurmctld.log)" "rate limit"
}

@test "a job that ends while the controller is stopped for 115 s is retried" {
	change_site 'sed -i s/SlurmdTimeout=.*/SlurmdTimeout=300/ slurm.conf'
	job=$(submit --mem=20M --mem-guard --retry "$WAITS_THEN_GROWS")
	dependent=$(submit --dependency="afterok:$job" --kill-on-invalid-dep=yes true)
	wait_for_output "$job" up
	ON=hub service stop slurmctld
	user touch "go-$job"
	eventually "test \$((\$(date +%s) - \$(stat -c %Y go-$job))) -ge 115"
	ON=hub service start slurmctld
	wait_for_end "$job,$dependent"
	no_node_was_drained
	same "$(attempts "$job" '[.reason, .mem_mb]') $(slurm_state "$dependent")" '["OOM",20] ["OK",40] COMPLETED'
	contains "$(output_of "$job")" "memory 20M -> 40M"
}

@test "an agent that hangs holds no hook for more than a third of the site's timeouts" {
	change_site 'printf "%s\n" UnkillableStepTimeout=9 PrologEpilogTimeout=9 MessageTimeout=5 >>slurm.conf'
	ON=n1 root sh -c "mv $AGENT $AGENT.real; printf '#!/bin/sh\nexec sleep 40\n' >$AGENT; chmod 755 $AGENT"
	run_job -w n1 --retry 'exit 1'
	same "$(slurm_state "$job")" FAILED
	no_node_was_drained
	# As it starts, as its script and then its step end, and in the epilog.
	same "$(ON=n1 root grep -c "job $job: .* goes on in the background" /var/log/slurm/slurmd.log)" 4
}

# Prints the seconds from a job's first attempt to its second, and asks the controller nothing.
seconds_between_attempts() {
	job=$(submit -w n1 --mem=20M --mem-guard --retry 'date +ran:%s; /jobs/eat.bin 24 && sleep 600')
	eventually "test \$(grep -c ran: slurm-$job.out) = 2"
	output_of "$job" | grep ^ran: | cut -d : -f 2 | xargs | awk '{ print $2 - $1 }'
}

SLURMS_DEFAULTS='sed -i "/^AuthInfo=/d; /^SchedulerParameters=/d" slurm.conf'

@test "with Slurm's default credential lifetime and scheduler, a retry starts within 15 s, for 4 requests" {
	change_site "$SLURMS_DEFAULTS"
	between "$(seconds_between_attempts)" 1 15
	# The node now has its copy of the nodes and partitions, which the hub would also ask for.
	ON=hub service stop retryd
	root sdiag --reset
	between "$(seconds_between_attempts)" 1 15
	between "$(count_of 'REQUEST_(JOB_(INFO.*|USER_INFO|REQUEUE|WILL_RUN)|UPDATE_JOB|.*(NODE|PARTITION|ASSOC_MGR)_INFO)')" 3 4
	# The submission.
	same "$(count_of user1)" 1
}

@test "nor does an Epilog that outlasts the begin time put a retry off by two minutes" {
	change_site "$SLURMS_DEFAULTS; printf '#!/bin/sh\nsleep 10\n' >slow; chmod 755 slow; echo Epilog=/etc/slurm/slow >>slurm.conf"
	between "$(seconds_between_attempts)" 10 30
}

@test "a retry goes on after a reboot" {
	job=$(submit -w n1 --mem=20M --mem-guard --retry "$WAITS_THEN_GROWS")
	wait_for_output "$job" up
	ON=hub service stop slurmctld
	user touch "go-$job"
	ON=n1 AS=root eventually "grep ending /var/lib/retryd-agent/$job-*.json"
	power_off n1
	ON=hub service start slurmctld
	power_on n1
	wait_for_end "$job"
	same "$(attempts "$job" '[.reason, .mem_mb]')" '["OOM",20] ["OK",40]'
	contains "$(output_of "$job")" "memory 20M -> 40M"
	ON=n1 prints_nothing root ls /var/lib/retryd-agent
}

@test "one user's changes are paced across the nodes" {
	jobs=$(for node in n1 n2 n1 n2 n1 n2 n1 n2 n1 n2; do
		submit -w $node -J paced --retry-error=same 'echo up; until test -e go-paced; do sleep 0.05; done; ((RETRYD_ATTEMPT > 1))'
	done | paste -sd ,)
	for job in ${jobs//,/ }; do wait_for_output "$job" up; done
	ON=hub root truncate -s 0 /var/log/slurm/slurmctld.log
	user touch go-paced
	wait_for_end "$jobs"
	mapfile -t times < <(ON=hub root sh -c "grep -a '_slurm_rpc_update_job: complete' /var/log/slurm/slurmctld.log |
		tr -d '\\0' | cut -d ']' -f 1 | tr -d '[' | date -f - +%s%3N")
	same "${#times[@]}" 10
	# Each node alone would need 800 ms.
	between $((times[9] - times[0])) 1500 30000
}

@test "the hub takes over a retry whose node dies between the requeue and the change" {
	job=$(submit -w n1 --mem=20M --mem-guard --retry "$WAITS_THEN_GROWS")
	wait_for_output "$job" up
	# The owner's next changes have to wait.
	for _ in {1..70}; do
		echo "{$PRIVATE,"'"op":"book-start","uid":2001,"pool":"#retry","interval_us":200000,"longest_wait_ms":60000}'
	done | ON=hub root python3 -c 'import socket, sys
with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect("/run/retryd/retryd.sock")
    for line in sys.stdin.buffer:
        daemon.sendall(line)
        daemon.recv(99)'
	user touch "go-$job"
	eventually "retryd why $job | grep 'not confirmed' && squeue -h -j $job -O RestartCnt | grep 1"
	ON=n1 root sh -c "rm /var/lib/retryd-agent/$job-*.json"
	power_off n1
	declare_down n1
	eventually "squeue -h -j $job -o %m | grep 40M" 60
	power_on n1
	wait_for_end "$job"
	same "$(attempts "$job" '[.reason, .action]')" '["OOM","memory 20M -> 40M"] ["OK",null]'
}
