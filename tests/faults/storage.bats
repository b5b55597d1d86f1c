#!/usr/bin/env bats
# Disks and databases that fail: jobs still run, no node drains, and the log names the cause.
load ../cluster

DB=/var/lib/retryd/history.db

setup() { eventually 'retryd history'; }

teardown() {
	service stop retryd
	root sh -c 'umount /var/lib/retryd /var/spool/retryd; rm -f /var/lib/retryd/*corrupt*' 2>/dev/null
	service start retryd
}

job_runs() {
	run_job --mem=100M --mem-guard 'ulimit -d'
	same "$output $(slurm_state "$job")" "92160 COMPLETED"
	node_is_healthy
}

slurmd_log() { root grep "job $job:" /var/log/slurm/slurmd.log; }

@test "with the history's disk full, reports wait, and are stored once there is room" {
	service stop retryd
	root mount -t tmpfs -o size=2m small /var/lib/retryd
	service start retryd
	eventually 'retryd history'
	run ! root dd if=/dev/zero of=/var/lib/retryd/filler
	job_runs
	contains "$(service log retryd)" "database or disk is full"
	root rm /var/lib/retryd/filler
	eventually "retryd why $job"
	same "$(attempts "$job" .reason)" OK
}

@test "with the daemon down and the spool's disk full" {
	service stop retryd
	root mount -t tmpfs -o size=1m small /var/spool/retryd
	job_runs
	contains "$(slurmd_log)" "the disk of the spool /var/spool/retryd has under 64M free"
}

@test "with the daemon down and the spool read-only" {
	service stop retryd
	root mount -t tmpfs -o ro closed /var/spool/retryd
	job_runs
	contains "$(slurmd_log)" "Read-only file system"
}

@test "with no room for a job's journal" {
	root sh -c 'mkdir -p /var/lib/retryd-agent; mount -t tmpfs -o size=4k small /var/lib/retryd-agent'
	job=$(submit --mem=10M --retry-error=mem=x2 '((RETRYD_ATTEMPT > 1))')
	wait_for_end "$job"
	root umount /var/lib/retryd-agent
	node_is_healthy
	contains "$(slurmd_log)" "the folder of journals"
	same "$(attempts "$job" .reason)" "ERROR OK"
}

# corrupt OFFSET BYTES
corrupt() {
	job_runs
	service stop retryd
	root sh -c "yes | head -c $2 | dd of=$DB bs=4096 seek=$1 conv=notrunc"
	damaged=$(root sh -c "sha256sum <$DB")
	service start retryd
}

is_set_aside() {
	job_runs
	eventually "retryd why $job"
	contains "$(service log retryd | grep 'set aside' | tail -n 1)" "$1"
	same "$(root sh -c "cat $DB.corrupt-*[0-9] | sha256sum")" "$damaged"
}

@test "a database that is corrupt from its first byte is set aside, untouched" {
	corrupt 0 4096
	is_set_aside "file is not a database"
}

@test "so is one whose damage shows only when it is used" {
	corrupt 1 20480
	is_set_aside "malformed"
}

@test "a database of a later release is refused, and left alone" {
	service stop retryd
	root sqlite3 $DB 'PRAGMA user_version = 99'
	run -1 root retryd serve
	root sqlite3 $DB 'PRAGMA user_version = 3'
	contains "$output" "its schema is version 99"
}

@test "a backup that is taken while the daemon runs can be restored" {
	job_runs
	root sqlite3 $DB '.backup /root/history.backup'
	service stop retryd
	root sh -c "rm -f $DB $DB-wal $DB-shm; install -m 600 /root/history.backup $DB"
	service start retryd
	eventually "retryd why $job"
}

@test "random kills under load lose no acknowledged report, and double none" {
	same "$(root python3 /jobs/killer.py 40 7 | jq -c '[.kills, .acknowledged > 40, .lost, .doubled, .integrity, .set_aside]')" \
		'[40,true,0,0,"ok",0]'
}
