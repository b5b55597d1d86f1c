#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# From the package of the latest release to this one, under jobs that have retries.
load ../cluster
load main-job

LATEST_RELEASE=78b9f87

@test "an upgrade loses no history, and running and waiting jobs are still retried" {
	root dd of=old.deb <"$(echo "$(build_commit_packages "$LATEST_RELEASE" "$RELEASE")"/*.deb)"
	root dd of=new.deb <"$(echo "$PACKAGES"/*.deb)"
	root dpkg --install old.deb
	switch_on
	run_job -J before --retry-key='k/%a' --mem=100M --mem-guard --retry '/jobs/eat.bin 150'
	before=$job
	history=$(user retryd history --parsable)
	gate='echo up; until test -e go; do sleep 1; done'
	started running --mem=100M --mem-guard --retry "$gate; /jobs/eat.bin 150"
	started in-a-step --mem=100M --mem-guard --retry "$gate; srun /jobs/eat.bin 150"
	started succeeds --mem=100M --mem-guard --retry "$gate"
	started queued --hold --mem=100M --mem-guard --retry '/jobs/eat.bin 150'
	started between --mem=100M --mem-guard --retry-oom=mem=x2,delay=30m '/jobs/eat.bin 300'
	for name in running in-a-step succeeds; do wait_for_output "$(<"$BATS_FILE_TMPDIR/$name")" up; done
	between=$(<"$BATS_FILE_TMPDIR/between")
	eventually "retryd why $between | grep '100M -> 200M'"

	root dpkg --install new.deb
	user touch go
	user scontrol release "$(<"$BATS_FILE_TMPDIR/queued")"
	for name in running in-a-step queued; do
		collect "$name"
		same "$name $(attempts "$job" '[.reason, .mem_mb]')" "$name "'["OOM",100] ["OK",200]'
	done
	collect succeeds
	same "$(attempts "$job" .reason)" OK
	POLL_SECONDS=5 eventually "scontrol update job=$between starttime=now+3; retryd why $between | grep 'succeeded on attempt 3'"
	same "$(attempts "$between" .mem_mb)" "100 200 400"
	same "$(user retryd history --parsable "$before")" "$history"
	same "$(user retryd suggest --key 'k/%a' --json | jq .runs)" 2
	node_is_healthy
}

@test "once slurmd has been restarted, the guard is the kernel's" {
	root systemctl restart slurmd
	run_job --mem=100M --mem-guard '/jobs/eat.bin 150'
	check_attempt "$job" '.reason == "OOM" and .guard == "auto"'
	run -0 root retryd check
}
