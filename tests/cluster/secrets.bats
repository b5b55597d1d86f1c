#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown_file() {
	reset_site
	service restart retryd
}

nowhere_stored() { run -1 root grep -rl "$1" /var/lib/retryd /var/lib/retryd-agent /var/spool/retryd /run/retryd; }

@test "a secret in a job's last lines is masked before anything is stored" {
	started url 'echo "Error: cannot open postgres://ann:LEAK1pass@db/x" >&2; exit 1'
	started bearer 'set -x; true -H "Authorization: Bearer LEAK2token"; exit 1'
	started exported 'set -x; export AWS_SECRET_ACCESS_KEY=LEAK3/key; exit 1'
	started long 'echo "Error: $(seq -s " " 40) password=LEAK4$(seq -s "" 70)LEAK4 was refused"; exit 1'
	user env MY_PASSWORD=LEAK5word sbatch --parsable --wrap 'echo "Error: login $MY_PASSWORD was refused"; exit 1' >"$BATS_FILE_TMPDIR/variable"
	for name in url bearer exported long variable; do
		collect "$name"
		contains "$output" LEAK
		contains "$(evidence_of "$job")" '***'
	done
	nowhere_stored LEAK
}

@test "retry takes the secret of an --export from the environment, or says that it cannot" {
	user tee token.sh <<<$'#!/bin/sh\necho "got $API_TOKEN"; exec /jobs/eat.bin 150'
	job=$(user sbatch --parsable --no-requeue --mem=100M --mem-guard --export=API_TOKEN=LEAK6token,A=1 token.sh)
	wrapped=$(user sbatch --parsable --no-requeue --mem=100M --mem-guard --wrap 'true --token LEAK7token; /jobs/eat.bin 150')
	wait_for_end "$job,$wrapped"
	nowhere_stored LEAK
	run -5 user retryd retry "$job"
	contains "$output" "the value of API_TOKEN is a secret"
	run -5 user retryd retry "$wrapped"
	contains "$output" "its command line has a secret"
	run -0 user env API_TOKEN=renewed retryd retry "$job"
	output_lacks renewed
	wait_for_output "${lines[-1]}" 'got renewed'
}

@test "a retry that is under way stores no secret" {
	job=$(user env A_TOKEN=LEAK8token sbatch --parsable --retry-error=same --retry=1 \
		--wrap 'until test -e go-$SLURM_JOB_ID; do sleep 0.2; done; false')
	wait_for_start "$job"
	service stop slurmctld
	user touch "go-$job"
	AS=root eventually "grep ending /var/lib/retryd-agent/$job-*.json"
	run root grep -rl LEAK /var/lib/retryd-agent /run/retryd
	service start slurmctld
	same "$status $output" "1 "
	wait_for_end "$job"
}

# All that the daemon tells that user of the job.
told() {
	AS=$1 user retryd why "$job" --json && AS=$1 user retryd why "$job" && AS=$1 user retryd why "${job}_1" &&
		printf '{"version":1,"op":"%s","family_id":'"$job"'}\n' attempts briefs | AS=$1 user python3 /jobs/speak.py
}

@test "under open-history, others see neither quotes nor paths, and admins see only quotes" {
	job=$(submit -a 1-2 -D /no/PATH1 -o /home/user1/PATH2-%a --retry-from=/tmp/PATH3 'echo "Error: QUOTE"; exit 1')
	wait_for_end "$job"
	for setting in 'open-history = yes' 'admin-group = user2'; do
		root tee -a /etc/retryd/retryd.conf <<<"$setting"
		service restart retryd
		eventually 'retryd history'
		run -0 told user2
		contains "$output" "It exited with code 1"
		output_lacks PATH
		if [[ $setting == open* ]]; then output_lacks QUOTE; else contains "$output" "said: Error: QUOTE"; fi
	done
	for who in user1 root; do
		run -0 told "$who"
		for word in QUOTE PATH{1,2,3}; do contains "$output" "$word"; done
	done
}
