#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# bats file_tags=once
# The site's max-extend. Nobody waits for n1. A job waits for n2, and a reservation comes after it.
load ../cluster

# counts SECONDS [TOTAL]
counts() { echo "for ((i = 1; i <= $1; i++)); do echo \"Epoch \$i/${2:-$1}\"; sleep 1; done; echo finished"; }
FIRST_ONLY='((RETRYD_ATTEMPT == 1)) || exit 0'

setup_file() {
	root sh -ec 'scontrol create partition=free nodes=n1; scontrol create partition=short nodes=n1 maxtime=1
		scontrol create partition=watched nodes=n1; scontrol create partition=wanted nodes=n2'
	on_all_hosts set_site max-extend=100% mode@watched=observe
	local options=(--time=1 --mem=10M -p free)
	started finishes "${options[@]}" --retry "$(counts 72)"
	started unasked "${options[@]}" "$(counts 200 400)"
	started idle "${options[@]}" --retry "$FIRST_ONLY; sleep 600"
	started far "${options[@]}" --retry "$FIRST_ONLY; $(counts 3000)"
	started deadline "${options[@]}" --retry --deadline=now+100 "$(counts 72)"
	started warned "${options[@]}" --retry --signal=B:USR1@0 "$(counts 72)"
	started capped "${options[@]}" --retry-timeout=max-time=1 "$(counts 200)"
	started short "${options[@]}" -p short --retry "$(counts 200)"
	started observed "${options[@]}" -p watched "$(counts 100)"
	started_apart saves "${options[@]}" 'mkdir ckpt; while sleep 1; do date >ckpt/last.pt; date >notes.txt; done'
	started in-the-way "${options[@]}" -p wanted --retry "$FIRST_ONLY; $(counts 72)"
	started before-reservation "${options[@]}" -p wanted --time=2 --retry "$FIRST_ONLY; $(counts 140)"
	eventually "squeue -h -j $(<"$BATS_FILE_TMPDIR/before-reservation") -t running | grep ."
	root scontrol create reservation=repairs nodes=n2 users=root starttime=now+200 duration=1
	AS=user2 started waits --time=1 --mem=10M -p wanted --exclusive true
}

teardown_file() {
	root sh -c 'scancel -u user1; scancel -u user2; scontrol delete reservation=repairs'
	eventually '! squeue -h | grep .'
	root sh -c 'for name in free short watched wanted; do scontrol delete partition=$name; done'
	on_all_hosts reset_site
}

first_evidence() { user retryd why "$job" --json | jq -r '.attempts[0].evidence | join(" ")'; }

@test "why of a running job quotes its progress, and says that it will not fit" {
	job=$(<"$BATS_FILE_TMPDIR/unasked")
	POLL_SECONDS=1 eventually "retryd why $job | grep 'At that rate'" 55
	run -4 user retryd why "$job"
	contains "$output" "It has got to: Epoch "
	contains "$output" "which is over its limit"
}

@test "a job that needs a fifth more than its limit ends in one attempt" {
	collect finishes
	same "$(attempts "$job" '[.reason, .extended_s, .time_limit_s]')" '["OK",60,120]'
	same "$(grep -c '^Epoch' <<<"$output")" 72
	contains "$(first_evidence)" "its limit of 1:00 was raised to 2:00 in place"
}

@test "so does one with --signal" {
	collect warned
	same "$(attempts "$job" '[.reason, .extended_s]')" '["OK",60]'
}

@test "a job with no retries gets no more time, but is told how much it needs" {
	collect unasked
	same "$(attempts "$job" '[.reason, .extended_s]')" '["TIMEOUT",0]'
	contains "$output" "It had got to: Epoch "
	[[ $(advice_of "$job") =~ --time=([0-9]+):00 ]]
	between "${BASH_REMATCH[1]}" 8 20
	output_lacks hung
	output_lacks retry-from
}

@test "a job that kept rewriting a checkpoint is told the option for it" {
	collect saves
	contains "$output" "--retry-from=ckpt/"
}

@test "an idle job gets none" {
	collect idle
	same "$(attempts "$job" '[.reason, .extended_s, .time_limit_s]')" '["TIMEOUT",0,60] ["OK",0,120]'
	contains "$(first_evidence)" "no more time in place: it had stopped working"
}

@test "a job that is on course for 3,000 s is retried at once, with that much" {
	collect far
	same "$(attempts "$job" '[.reason, .extended_s]')" '["TIMEOUT",0] ["OK",0]'
	between "$(attempt "$job" .time_limit_s)" 3000 9000
}

@test "no limit is given that the owner could not have had" {
	for name in short capped deadline; do
		collect "$name"
		check_attempt "$job" '.attempt == 1 and .extended_s == 0 and .time_limit_s == 60'
	done
	same "$(slurm_state "$(<"$BATS_FILE_TMPDIR/short")")" TIMEOUT
}

@test "under mode=observe nothing is extended, and report says what that would have saved" {
	collect observed
	same "$(attempts "$job" '[.reason, .extended_s]')" '["TIMEOUT",0]'
	contains "$(user retryd why "$job")" "would have been given up to 1:00 more time"
	contains "$(user retryd report)" "1 would have been given more time in place, which saves up to 0.02 core-hours"
}

@test "a job that another waits for, or a reservation, is retried, and why names who was in the way" {
	job=$(<"$BATS_FILE_TMPDIR/before-reservation")
	eventually "retryd why $job --json | grep TIMEOUT"
	contains "$(first_evidence)" "all that fits before reservation repairs"
	job=$(<"$BATS_FILE_TMPDIR/in-the-way")
	contains "$(first_evidence)" "no more time in place: job $(<"$BATS_FILE_TMPDIR/waits") was"
	same "$(user retryd why "$job" --json | jq -c '.attempts[0] | [.reason, .extended_s, .retried]')" '["TIMEOUT",0,true]'
}
