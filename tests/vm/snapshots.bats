#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# bats file_tags=once
# --retry-snapshot where the kernel guards a job and records its files. tests/vm-nodes/ has the rest.
load ../cluster
export POLL_SECONDS=1

setup_file() { set_site snapshots=on; }
teardown_file() { reset_site; }

# A restored script keeps the environment of the attempt that began it.
@test "a job that fails after two snapshots runs again with the files of all its attempts undone" {
	user sh -c 'mkdir saved; echo old >saved/log'
	started saved -D /home/user1/saved -o out -e err --mem=30M --mem-guard --time=20 --retry-snapshot --retry-on=exit=75:same \
		'echo first | tee -a log; mkdir parts || exit; /jobs/eat.bin 36 || exit
		echo second | tee -a log parts/sum; /jobs/eat.bin 72 || exit
		((RETRYD_ATTEMPT > 1)) || exit 75'
	same "$(files_of saved saved/{log,parts/sum,out})" "old first second | second | first second |"
	job=$(<"$BATS_FILE_TMPDIR/saved")
	same "$(attempts "$job" '[.reason, .hint, .mem_mb]')" '["OOM",null,30] ["OOM",null,60] ["ERROR",null,120] ["OK",null,120]'
	same "$(user grep -c 'begins, from a snapshot' saved/err)" 2
}
