#!/usr/bin/env bats
load ../cluster
export POLL_SECONDS=1

property() { root systemctl show --value --property "$1" retryd.service; }

@test "the unit is ready by notification, and runs as its own user with no capabilities" {
	same "$(property Type) $(property ActiveState)" "notify active"
	contains "$(root grep CapEff "/proc/$(service pid retryd)/status")" 0000000000000000
	same "$(root ps -o user= -p "$(service pid retryd)")" retryd
	run -0 root systemd-analyze verify /usr/lib/systemd/system/retryd.{service,socket}
	run -0 user retryd check
}

@test "a job's end starts the daemon through its socket, and goes to the journal" {
	root systemctl stop retryd.service
	run_job true
	eventually 'systemctl is-active retryd.service'
	same "$(reason_of "$job")" OK
	contains "$(service log retryd)" "job $job of uid 2001, attempt 1: OK"
}

@test "the hardened daemon empties the spool" {
	service stop retryd
	run_job 'exit 1'
	service start retryd
	same "$(reason_of "$job")" ERROR
	prints_nothing root ls /var/spool/retryd
}

@test "on-event runs inside the unit, as nobody, and is told what why says" {
	root sh -c 'install -d -m 777 /run/retryd/told; echo "on-event = /usr/bin/tee /run/retryd/told/event" >>/etc/retryd/retryd.conf'
	service restart retryd
	run_job 'exit 9'
	AS=root eventually 'test -s /run/retryd/told/event'
	reset_site
	service restart retryd
	same "$(root stat -c %U /run/retryd/told/event)" nobody
	contains "$(root jq -r .why /run/retryd/told/event)" "exited with code 9"
}

@test "the watchdog replaces a frozen daemon" {
	root sh -c 'mkdir -p /run/systemd/system/retryd.service.d; cd /run/systemd/system/retryd.service.d
		printf "[Service]\nWatchdogSec=5\n" >quick.conf; systemctl daemon-reload; systemctl restart retryd.service'
	frozen=$(service pid retryd)
	root kill -STOP "$frozen"
	eventually "test \$(systemctl show --value -p MainPID retryd) != $frozen && retryd history"
	root sh -c 'rm -r /run/systemd/system/retryd.service.d; systemctl daemon-reload; systemctl restart retryd.service'
	contains "$(root journalctl -u retryd.service)" "Watchdog timeout"
}

@test "the unit's exposure stays low" {
	root systemd-analyze security --threshold=25 retryd.service
}

@test "the hardened unit can be the hub, only its helpers keep capabilities, and it paces its retries" {
	root sh -c 'echo "hub = n1" >>/etc/retryd/retryd.conf; systemctl restart retryd.service'
	daemon=$(service pid retryd)
	contains "$(root grep CapPrm "/proc/$daemon/status")" 0000000000000000
	contains "$(root grep CapPrm "/proc/$(root pgrep -P "$daemon" -x retryd-watcher)/status")" 00000000000000c3
	root rm -f /run/retryd/agents/retries-2001
	# shellcheck disable=SC2016 # the job expands it
	job=$(submit --retry-node-fail=time=x2 --time=10 'sleep 2; echo "up $RETRYD_ATTEMPT"; sleep 600')
	wait_for_output "$job" 'up 1'
	# The node stands in for one that has died, and its agent with it.
	root sh -c 'pkill -KILL -x retryd-agent; pkill -STOP -x slurmstepd; scontrol update nodename=n1 state=drain reason=test; scontrol update nodename=n1 state=down reason=test'
	eventually "retryd why $job | grep 'for attempt 2: time 10:00 -> 20:00'"
	limit=$(user squeue -h -j "$job" -o %l)
	root sh -c "scancel $job; pkill -CONT -x slurmstepd; scontrol update nodename=n1 state=resume"
	reset_site
	service restart retryd
	root /testbed/wait-ready 1
	same "$limit" 20:00
	root test -s /run/retryd/agents/retries-2001
}
