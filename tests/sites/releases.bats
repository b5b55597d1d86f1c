#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The latest release, built from its commit, beside the working tree.
load ../cluster

RELEASE_COMMIT=${RELEASE_COMMIT:-78b9f87}

setup_file() {
	export OLD_STAGE NEW_STAGE
	NEW_STAGE=$(state_dir)/staged
	OLD_STAGE=$(build_commit "$RELEASE_COMMIT" 24.11)
}

teardown() {
	install_on "$NEW_STAGE" hub n1 n2
}

# install_on STAGE HOST...: as a package would, with a restart of the daemon.
install_on() {
	local host
	for host in "${@:2}"; do
		ON=$host service stop retryd
		tar -C "$1" -c usr/bin usr/libexec usr/lib/slurm | ON=$host root tar -C / -x --keep-directory-symlink
		# It would refuse a history of a later format.
		[[ $1 == "$NEW_STAGE" ]] || ON=$host root sh -c 'rm -f /var/lib/retryd/*; chown -R root: /var/lib/retryd /var/spool/retryd'
		ON=$host service start retryd
	done
	start_hub
}

# reports_wait_for HOST WORDS: n1's job is retried, and its history arrives once that host is upgraded.
reports_wait_for() {
	run_job -w n1 --mem=20M --mem-guard --retry 'echo "after $RETRYD_LAST_REASON"; /jobs/eat.bin 24'
	contains "$output" "after OOM"
	same "$(slurm_state "$job")" COMPLETED
	ON=n1 AS=root eventually "/testbed/service log retryd | grep 'reports wait for the hub: .*$2'" 20
	run ! user retryd why "$job"
	install_on "$NEW_STAGE" "$1"
	eventually "retryd why $job | grep 'succeeded on attempt 2'"
	same "$(attempts "$job" '[.reason, .action]')" '["OOM","memory 20M -> 40M"] ["OK",null]'
}

@test "a new node's reports wait for the released hub's upgrade" {
	install_on "$OLD_STAGE" hub
	reports_wait_for hub "has another release"
}

@test "a released node's reports wait for its own upgrade" {
	install_on "$OLD_STAGE" n1
	reports_wait_for n1 "and the sender has 0.1.0"
}

@test "an upgrade keeps the history and the spool, and retries a job that was running" {
	install_on "$OLD_STAGE" hub n1
	run_job -w n1 'exit 3'
	stored=$job
	running=$(submit -w n1 --mem=20M --mem-guard --retry 'echo up; until test -e upgraded; do sleep 0.2; done; /jobs/eat.bin 24')
	wait_for_output "$running" up
	eventually "retryd why $stored"
	ON=n1 service stop retryd
	run_job -w n1 'exit 4'
	install_on "$NEW_STAGE" hub n1
	user touch upgraded
	wait_for_end "$running"
	eventually "retryd why $running | grep 'succeeded on attempt 2'"
	same "$(attempt "$stored" .exit_code) $(attempt "$job" .exit_code)" "3 4"
	ON=hub prints_nothing root find /var/lib/retryd /var/spool/retryd ! -user retryd
}

@test "a job that ran through an upgrade is judged by its output, which is not quoted" {
	install_on "$OLD_STAGE" n1
	gate='echo up; until test -e renewed; do sleep 0.2; done'
	started script -w n1 --mem=100M --mem-guard --retry "$gate; /jobs/eat.bin 150 0 150"
	started step -w n1 --mem=100M --mem-guard --retry -e %j.err "$gate; srun /jobs/eat.bin 150 0 150"
	started network -w n1 --retry-network=delay=1s "$gate; ((RETRYD_ATTEMPT == 2)) || { echo 'curl: (56) Connection reset by peer: hunter2'; exit 56; }"
	for name in script step network; do wait_for_output "$(<"$BATS_FILE_TMPDIR/$name")" up; done
	install_on "$NEW_STAGE" n1
	user touch renewed
	for name in script step network; do
		collect "$name"
		eventually "retryd why $job | grep 'succeeded on attempt 2'" 20
	done
	same "$(attempts "$job" .reason)" "NETWORK OK"
	lacks hunter2 user retryd why "$job" --json
}

@test "a retry that the release left under way is finished after the upgrade" {
	install_on "$OLD_STAGE" n1
	job=$(submit -w n1 --mem=20M --mem-guard --retry 'echo up; until test -e away; do sleep 0.2; done; /jobs/eat.bin 24')
	wait_for_output "$job" up
	ON=hub service stop slurmctld
	user touch away
	ON=n1 AS=root eventually "grep -q revision /var/lib/retryd-agent/$job.json"
	install_on "$NEW_STAGE" n1
	ON=n1 root pkill -KILL -f '^/usr/libexec/retryd/retryd-agent'
	ON=hub service start slurmctld
	eventually "retryd why $job | grep 'succeeded on attempt 2'"
	same "$(attempts "$job" '[.reason, .action]')" '["OOM","memory 20M -> 40M"] ["OK",null]'
	ON=n1 AS=root eventually 'test -z "$(ls /var/lib/retryd-agent)"'
}
