#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# bats file_tags=once
# What a rerun does to a job's files, where the kernel records what it did.
load ../cluster
load ../reruns
export POLL_SECONDS=1

setup_file() {
	be_alone
	rerun oom own '^(60-no-set-e|61-lock|62-loop|62-markers|62-skipped-append|64-x-finished|65-sed|65-sed-own|finished)$'
	set_site retry=1
	rerun oom default '^(63-copy|64-gzip-own|65-sort|finished)$'
	reset_site
}

teardown_file() { reset_site; }

@test "a lock, an append and a file that no sample could have seen are set aside" {
	outcome '2 OK - same' oom-own 60-no-set-e 61-lock 62-loop 64-x-finished 65-sed-own
}

@test "finished files stay, unless they would have the script skip an append that is undone" {
	outcome '2 OK - same' oom-own finished 62-markers 62-skipped-append
	same "$(names_in "$(job_of oom-own finished)" set_aside)" '[b] []'
	same "$(names_in "$(job_of oom-own 62-skipped-append)" set_aside)" '[a,f,made.txt] []'
}

@test "an input that was changed in place is named, and keeps the site's default from a rerun" {
	outcome '2 OK leftovers differs' oom-own 65-sed
	outcome '1 OOM refused-allocation differs' oom-default 65-sort
}

@test "the site's default sets aside all that could mislead the rerun" {
	outcome '2 OK - same' oom-default 63-copy 64-gzip-own finished
}

@test "tasks that append to one file lose no line" {
	check_shared_append 10
}

@test "the list is bounded, a file that is opened past its end is still set aside, and the kernel keeps nothing" {
	folder=$(user mktemp -d -p /home/user1)
	job=$(submit -D "$folder" --mem=100M --mem-guard --retry 'for i in {1..8300}; do [ -e $i ] || : >$i; done
		[ -s f ] || { echo 1; sleep 4; /jobs/eat.bin 130 || exit; echo 2; } >f')
	wait_for_end "$job"
	same "$(user cat "$folder/f" | xargs)" '1 2'
	contains "$(user cat "$folder/slurm-$job.out")" 'It wrote more files than we can follow.'
	same "$(root sh -c 'cd /sys/fs/bpf/retryd-* && python3 /jobs/map_state.py file_jobs files inodes' | xargs)" 'empty empty empty'
}
