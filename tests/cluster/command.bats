#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

setup_file() {
	FAILED=$(submit -J failing --mem=300M --time=5 'exit 3')
	ARRAY=$(submit -J tasks --array=1-6 '((SLURM_ARRAY_TASK_ID != 2 && SLURM_ARRAY_TASK_ID < 5))')
	THEIRS=$(AS=user2 submit -J theirs true)
	export FAILED ARRAY THEIRS
	wait_for_end "$FAILED,$ARRAY,$THEIRS"
	eventually 'retryd history'
}

@test "why gives the verdict first" {
	run -0 user retryd why "$FAILED"
	same "${lines[0]}" "Job $FAILED (failing) failed: ERROR."
	contains "$output" "It exited with code 3."
	run -0 root retryd why "$THEIRS"
	output_lacks "It exited"
}

@test "why --json has every field, and null for what was not measured" {
	run -0 user retryd why "$FAILED" --json
	same "$(jq -c '[.job, .name, .user, .reason, has("advice")]' <<<"$output")" "[\"$FAILED\",\"failing\",\"user1\",\"ERROR\",true]"
	same "$(jq -c '.attempts[0] | ["attempt", "reason", "confidence", "hint", "evidence", "nodes", "start", "end",
		"exit_code", "signal", "mem_mb", "peak_mem_mb", "cpus", "time_limit_s", "elapsed_s", "jitter_ms", "action"] - keys' <<<"$output")" '[]'
	check_attempt "$FAILED" '[.attempt, .nodes, .mem_mb, .cpus, .time_limit_s, .signal, .jitter_ms] == [1, "n1", 300, 1, 300, null, null]'
	check_attempt "$FAILED" '(.start | fromdate) <= (.end | fromdate)'
}

@test "an array is summed up by reason, and each task can be asked about" {
	contains "$(user retryd why "$ARRAY")" "ERROR, exit code 1 (3 tasks): ${ARRAY}_[2,5-6]"
	same "$(user retryd why --reason "${ARRAY}_1" "${ARRAY}_2" "$ARRAY")" $'OK\nERROR\nERROR'
	same "$(user retryd why "$ARRAY" --json | jq -r .job | tail -n 1)" "${ARRAY}_6"
	same "$(reason_of "$(user squeue -h -t all -j "${ARRAY}_2" -o %A)")" ERROR
}

@test "exit statuses tell no such job, bad usage and not ended apart" {
	run -1 user retryd why 999999
	run -2 user retryd why --reason
	run -2 user retryd why 12abc
	run -2 user retryd why 1 --json --reason
	run -2 user retryd history --reason sleepy
	run -2 user retryd dance
	run -2 user retryd
	job=$(submit 'sleep 300')
	run -4 user retryd why "$job"
	wait_for_start "$job"
	run -4 user retryd why "$job"
	AS=user2 run -1 user retryd why "$job"
	user scancel "$job"
}

@test "users see only their own jobs, and root sees all" {
	run -1 user retryd why "$THEIRS"
	same "$output" "retryd: there is no job $THEIRS of yours"
	run -1 user retryd history --user user2
	lacks theirs user retryd history --json
	same "$(root retryd why "$THEIRS" --reason)" OK
	same "$(root retryd history --user user2 --json | jq -r .name)" theirs
	run ! user ls /var/lib/retryd /var/spool/retryd /run/retryd/jobs
}

count() { user retryd history --json "$@" | wc -l; }

@test "history filters" {
	same "$(count --name tasks)" 6
	same "$(count --name tasks --reason error)" 3
	same "$(count --name tasks --limit 2)" 2
	same "$(count --name tasks --node n1 --since 1h)" 6
	same "$(count --name tasks --node n2)" 0
	same "$(count --since "$(date -d tomorrow +%F)T12:00")" 0
}

@test "a hostile name stays text" {
	name=$'a|b\e[2J\'; DROP TABLE attempts;--%s$(touch pwned)\nnext'
	run_job -J "$name" true
	same "$(user retryd why "$job" --json | jq -r .name)" "$name"
	lacks $'\e' user retryd why "$job"
	lacks $'\e' user retryd history
	run -0 user retryd history --name "$name" --parsable
	same "${#lines[@]}" 2
	contains "${lines[1]}" "$job|1|a\\|b?[2J"
	run ! user test -e pwned
}

@test "a name that is not UTF-8 is still recorded" {
	run_job -J $'caf\xe9 \xc3\xa9' true
	same "$(user retryd why "$job" --json | jq -r .name)" $'caf? \xc3\xa9'
}

@test "--help and --version" {
	for verb in why history next retry suggest status report check serve; do
		contains "$(user retryd --help)" "  $verb "
		contains "$(user retryd $verb --help)" "Usage: retryd $verb"
	done
	contains "$(user retryd --version)" "built for Slurm $(user sinfo -V | grep -oE '[0-9]+\.[0-9]+')"
}

on_terminal() { user "$@" script -qec "retryd why $FAILED" /dev/null </dev/null; }

@test "colour is only for a terminal, and honours NO_COLOR" {
	contains "$(on_terminal env)" $'\e[1;31mERROR'
	lacks $'\e' on_terminal env NO_COLOR=1
}

@test "control characters in a job's output reach neither why nor the lines that we add" {
	run_job --mem=100M --mem-guard 'printf "x\033]0;title\a\302\233: Cannot allocate memory\n"; exit 1'
	contains "$(user retryd why "$job")" "said: x?]0;title??: Cannot"
	contains "$output" "said: x?]0;title??: Cannot"
}

@test "the sparkline tells a leak from a spike, and the last line is the one to paste" {
	leak=$(submit --mem=300M --mem-guard 'python3 -c "
import time
held = []
while True:
    held.append(b\"x\" * (4 << 20))
    time.sleep(0.15)"')
	run_job --mem=300M 'sleep 4; /jobs/eat.bin 200 1; sleep 4'
	run -0 user env LANG=C retryd why --all "$job"
	[[ $output =~ memory\ +_+[^_\ ]+_+\ +peak ]] || fail "$output"
	wait_for_end "$leak"
	run -0 user env LANG=C retryd why --all "$leak"
	# A last sample can catch Python as it gives its memory back.
	[[ $output =~ memory\ +([_.]+:*-*=*\+*[*#]+)[^\ ]{0,4}\ +peak ]] || fail "$output"
	between "$(fold -w 1 <<<"${BASH_REMATCH[1]}" | uniq | wc -l)" 5 8
	same "${lines[-1]}" "Next time ask for --mem=600M"
	contains "$(user retryd why "$leak" --all)" ▅
}

@test "report shows what was asked for and not used, by user and partition, and narrows to one" {
	since=$(sleep 1 && date -u +%FT%TZ)
	started idle -c4 --mem=1G -t 60 'sleep 3'
	AS=user2 run_job -c2 'sleep 2; exit 1'
	collect idle
	report=$(root retryd report --since "$since" --json)
	same "$(jq -c '[.by_user[] | [.user, .failures]], [.by_partition[] | [.partition, .attempts]]' <<<"$report" | xargs)" \
		'[[user2,1],[user1,0]] [[main,2]]'
	jq -e '[.unused_core_hours / .asked_core_hours, .unused_gib_hours / .asked_gib_hours, .unused_time_hours] | all(. > 0.9 and . <= 1)' <<<"$report"
	for filter in '--user user2 1' '--node n1 2' '--node n9 0' '--partition main 2' '--partition other 0'; do
		read -r option value count <<<"$filter"
		same "$option $(root retryd report --since "$since" "$option" "$value" --json | jq .attempts)" "$option $count"
	done
	contains "$(root retryd report --since "$since")" "unused memory"
	run -1 user retryd report --user user2
}

@test "why leads with where the job stands now" {
	job=$(submit --retry=1 --retry-error=same,delay=10m '((RETRYD_ATTEMPT > 1)) && echo again && sleep 600')
	stands() { contains "$(user retryd why "$job" --json | jq -r .state): $(user retryd why "$job" | head -n 1)" "$1: Job $job (sbatch) $2"; }
	eventually "retryd why $job | grep 'put back in the queue for'"
	stands queued "is queued for attempt 2, from 20"
	user scontrol hold "$job"
	stands held "is held by its owner, before attempt 2."
	user scontrol release "$job"
	eventually "squeue -h -j $job -o %T | grep PENDING"
	# slurmd refuses a job that starts in the second in which it was requeued.
	user scontrol update job="$job" starttime=now+2
	wait_for_output "$job" '^again'
	stands running "is running attempt 2, on n1."
	user scancel "$job"
	wait_for_end "$job"
	stands cancelled "was cancelled on attempt 2"
}
