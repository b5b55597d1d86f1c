#!/usr/bin/env bats
load ../cluster

teardown() {
	reset_site
	service restart retryd
}

speak() { user python3 /jobs/speak.py; }

# report JOB_ID START_MS [MORE_JSON_MEMBERS]
report() {
	echo "{$PRIVATE,\"op\":\"store-report\",\"report\":{\"format\":1,\"uid\":2001,\"job_id\":$1,\"start_ms\":$2,\"end_ms\":$2${3:+,$3}}}"
}

stored_once() {
	eventually "retryd why $1"
	same "$(user retryd why "$1" --json | jq -c '[.reason, (.attempts | length)]')" "[\"$2\",1]"
	eventually 'retryd check | (! grep "reports wait")'
}

@test "with the daemon stopped, jobs run as usual and their reports arrive later" {
	service stop retryd
	run_job --mem=100M --mem-guard --start-jitter=100ms '/jobs/eat.bin 200'
	contains "$output" "retryd: Next time ask for --mem=200M"
	run -3 user retryd why "$job"
	service start retryd
	stored_once "$job" OOM
}

@test "with the daemon frozen, jobs end, and each report is stored once" {
	eventually 'retryd history'
	root kill -STOP "$(service pid retryd)"
	run_job 'echo fine'
	same "$output $(slurm_state "$job")" "fine COMPLETED"
	root kill -CONT "$(service pid retryd)"
	stored_once "$job" OK
}

@test "history survives kill -9" {
	run_job true
	root kill -KILL "$(service pid retryd)"
	service restart retryd
	stored_once "$job" OK
}

@test "a missing agent stops no job" {
	root mv /usr/libexec/retryd/retryd-agent /root/
	run_job --mem=100M --mem-guard 'ulimit -d'
	root mv /root/retryd-agent /usr/libexec/retryd/
	same "$output $(slurm_state "$job")" "92160 COMPLETED"
	node_is_healthy
}

@test "a damaged file in the spool is set aside, and the rest are taken" {
	service stop retryd
	root sh -c 'mkdir -p /var/spool/retryd; echo "{half" >/var/spool/retryd/0.json'
	run_job true
	service start retryd
	stored_once "$job" OK
	root rm /var/spool/retryd/0.json.bad
}

@test "a user cannot send a report" {
	eventually 'retryd history'
	contains "$(report 900001 "$(date +%s000)" | speak)" "only root may send a report"
	run -1 user retryd why 900001
}

@test "a malformed message gets an error, and the connection goes on" {
	eventually 'retryd history'
	output=$(printf '%b\n' 'nonsense' '\xff\x00' '[]' '{"version":99,"op":"status"}' '{"version":1,"op":"dance"}' \
		'{"version":1,"op":"attempts","uid":"me"}' '{"version":1,"op":"status"}' | speak)
	same "$(jq -sc 'map(has("error"))' <<<"$output")" '[true,true,true,true,true,true,false]'
	contains "$output" "version 99 is not known"
}

@test "an oversized message gets an error, and the daemon goes on" {
	eventually 'retryd history'
	output=$({ head -c 5000000 /dev/zero | tr '\0' '[' && printf '\n{"version":1,"op":"status"}'; } | speak)
	same "$(jq -sc 'map(.error)' <<<"$output")" '["the message is over the limit of 64 KiB",null]'
}

@test "reports may come twice and out of order, and a job id may be used again" {
	eventually 'retryd history'
	now=$(date +%s000)
	{
		report 900002 $((now - 1000)) '"restart_count":1,"exit_code":0,"revision":5'
		report 900002 $((now - 9000)) '"restart_count":0,"exit_code":7'
		report 900002 $((now - 2000)) '"restart_count":0,"exit_code":1'
		report 900002 $((now - 1000)) '"restart_count":1,"exit_code":2,"revision":4'
		report 900002 $((now - 2000)) '"restart_count":0,"exit_code":1'
	} | AS=root speak
	same "$(user retryd why 900002 --json | jq -c '.attempts | map([.attempt, .exit_code])')" '[[1,1],[2,0]]'
}

@test "a long history comes back whole" {
	eventually 'retryd history'
	now=$(date +%s000)
	for id in {910001..910450}; do report "$id" "$now" '"name":"many","exit_code":0'; done | AS=root speak >/dev/null
	same "$(user retryd history --name many --json | jq -s 'map(.job) | unique | length')" 450
	same "$(user retryd history --name many --json --limit 401 | wc -l)" 401
}

@test "history older than the retention is removed, unless the setting is mistaken" {
	eventually 'retryd history'
	{
		report 900003 "$(date -d '3 days ago' +%s000)"
		report 900004 "$(date -d '1 day ago' +%s000)"
	} | AS=root speak
	root sh -c 'echo "retention = 2 dais" >/etc/retryd/retryd.conf'
	service restart retryd
	eventually 'retryd why 900003'
	contains "$(service log retryd)" "/etc/retryd/retryd.conf:1: retention: '2 dais' is not a duration"
	root sh -c 'echo "retention = 2d" >/etc/retryd/retryd.conf'
	service restart retryd
	eventually 'retryd why 900004'
	run -1 user retryd why 900003
}

@test "a second daemon leaves the first alone" {
	eventually 'retryd history'
	run -1 root retryd serve
	contains "$output" "another retryd is listening"
	user retryd history
}

@test "a daemon whose history shares its folder stays root, leaves the folder alone, and check says so" {
	root sh -c "mkdir /srv/shared; touch /srv/shared/theirs; echo 'database = /srv/shared/history.db' >>/etc/retryd/retryd.conf"
	service restart retryd
	eventually 'retryd history'
	run_job true
	reason=$(reason_of "$job") owner=$(root stat -c %U /srv/shared) said=$(root retryd check || true)
	reset_site
	service restart retryd
	same "$reason $owner" "OK root"
	contains "$said" "the daemon runs as root: /srv/shared is not a folder for retryd alone"
}
