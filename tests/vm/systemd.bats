#!/usr/bin/env bats
load ../cluster
export POLL_SECONDS=1

property() { root systemctl show --value --property "$1" retryd.service; }

@test "the unit is ready by notification, and runs with no capabilities" {
	same "$(property Type) $(property ActiveState)" "notify active"
	contains "$(root grep CapEff "/proc/$(service pid retryd)/status")" 0000000000000000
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
	same "$(root ls /var/spool/retryd)" ""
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
