#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The latest release, built from its commit, beside the working tree.
load ../cluster

RELEASE_COMMIT=bf3bfc4
GROWS_ON_LAST_NODE='srun sh -c "test \$SLURM_NODEID = 0 || exec /jobs/eat.bin 30"'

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
		[[ $1 == "$NEW_STAGE" ]] || ON=$host root chown -R root: /var/lib/retryd /var/spool/retryd
		ON=$host service start retryd
	done
	start_hub
}

works_together() {
	local node
	for node in n1 n2; do
		started "grows-$node" -w $node --mem=20M --mem-guard --retry 'echo "after $RETRYD_LAST_REASON"; /jobs/eat.bin 24'
		started "plain-$node" -w $node --time=7 true
	done
	started wide -N2 --mem=25M --mem-guard --retry-oom=mem=x2 --retry-error=mem=x2 "$GROWS_ON_LAST_NODE"
	for node in n1 n2; do
		collect "grows-$node"
		eventually "retryd why $job | grep 'succeeded on attempt 2'"
		same "$(attempts "$job" '[.reason, .action]')" '["OOM","memory 20M -> 40M"] ["OK",null]'
		contains "$output" "after OOM"
		collect "plain-$node"
		# The node may learn only from this report that the hub will not complete it.
		eventually "retryd why $job --json | grep '\"time_limit_s\":420'" 20
		same "$(reason_of "$job")" OK
	done
	collect wide
	eventually "retryd why $job | grep 'succeeded on attempt 2'"
	same "$(attempts "$job" .mem_mb)" "25 50"
}

@test "new nodes work with the released hub" {
	install_on "$OLD_STAGE" hub
	works_together
}

@test "a released node works with the new hub, and beside a new node" {
	install_on "$OLD_STAGE" n1
	works_together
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
