#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load gpus

RECORDER='on-event = /usr/bin/tee -a /tmp/events'
GPU_FAULT='echo "CUDA error: uncorrectable ECC error encountered" >&2; exit 1'

setup_file() { add_gpus; }

events() { ON=hub root cat /tmp/events | jq -r "$1"; }
drained() { root sinfo -h -N -t drain -o %N | xargs; }
await_suspect() { AS=root eventually "retryd nodes --json | jq -e 'select(.node == \"$1\" and .suspect)'" 60; }
await_log() { ON=hub AS=root eventually "/testbed/service log retryd | grep '$1'" 90; }

# break_gpus NODE: and have the driver see it in two jobs, one after the other.
break_gpus() {
	ON=$1 root touch /run/gpus/{0,1}.bad
	for who in user1 user2; do AS=$who run_job -w "$1" --gres=gpu:1 '/jobs/gpu.sh 50 100 2'; done
}

# prove_sound NODE: a fault of every node that has run a job would accuse none of them.
prove_sound() {
	run_job -w "$1" true
	same "$(reason_of "$job")" OK
}

@test "story G: a bad GPU's jobs finish elsewhere, its node heads the list, and the admin is told once (stand-in)" {
	start_afresh "$RECORDER"
	ON=n1 root touch /run/gpus/{0,1}.bad
	for who in user1 user2; do
		AS=$who started "$who" --array=1-4 --gres=gpu:1 --retry=2 '/jobs/gpu.sh 90 100 2'
	done
	for who in user1 user2; do
		wait_for_end "$(<"$BATS_FILE_TMPDIR/$who")"
		same "$(AS=$who reason_of "$(<"$BATS_FILE_TMPDIR/$who")")" OK
	done
	same "$(root retryd history --json --reason NODE_FAIL | jq -r '"\(.nodes) \(.hint)"' | sort -u)" "n1 gpu-fault"
	same "$(root retryd nodes --json | jq -c '[.node, .suspect, .succeeded_elsewhere == .failures]')" '["n1",true,true]'
	run user retryd nodes
	contains "${lines[0]}" "n1: suspect"
	contains "$output" "GPU-stand-in-"
	contains "$output" "failed here and then succeeded, unchanged, elsewhere"
	ON=hub eventually 'test -s /tmp/events'
	set_hub "$RECORDER"
	await_log 'node n1 is suspect'
	run_job -w n2 'exit 7'
	ON=hub AS=root eventually 'grep job_id /tmp/events'
	same "$(events '"\(.event) \(.node // .job)"' | xargs)" "suspect-node n1 failure $job"
	prints_nothing drained
}

@test "users see no job of another in the list, and cannot clear a node" {
	for who in user1 user2; do
		same "$(AS=$who user retryd nodes --json | jq -r 'select(.node == "n1") | .jobs[]' | grep -cv "^$(<"$BATS_FILE_TMPDIR/$who")_")" 0
	done
	same "$(for who in user1 user2; do AS=$who user retryd nodes --json; done | jq -s 'map(select(.node == "n1").jobs) | add | length')" \
		"$(node_row n1 .failures)"
	run -2 user retryd nodes --clear n1
	contains "$(ON=hub user python3 /jobs/speak.py <<<'{"version":1,"op":"set-node-state","node":"n1","in_service":true}')" "only root"
	same "$(node_row n1 .suspect)" true
}

@test "a retry keeps off a suspect node, unless no other could run it" {
	script='((RETRYD_ATTEMPT == 2))'
	started free --retry=1 --retry-error=same -C x86 "$script"
	started bound --retry=1 --retry-error=same -C thin "$script"
	collect free
	[[ $(attempts "$job" .nodes) == *' n'[23] ]]
	contains "$(attempts "$job" .action)" "not on suspect nodes"
	collect bound
	same "$(attempts "$job" '[.reason, .nodes]')" '["ERROR","n1"] ["OK","n1"]'
}

@test "the hub drains so many suspects and no more, and evidence starts afresh when one returns (stand-in)" {
	start_afresh 'drain-suspects = 1'
	prove_sound n3
	break_gpus n1
	AS=root eventually 'sinfo -h -R -o "%N %E" | grep "n1 retryd: 2 jobs failed; see retryd nodes"'
	break_gpus n2
	await_log 'n2 is not drained: drain-suspects is 1'
	same "$(drained) $(node_row n1 .out_of_service)" "n1 true"
	root scontrol update nodename=n1 state=resume
	AS=root eventually 'sinfo -h -R -o %N | grep n2'
	same "$(drained) $(root retryd nodes --json | jq -r .node)" "n2 n2"
	ON=hub service restart retryd
	await_suspect n2
	prints_nothing node_row n1 .node
}

@test "it leaves a partition its last node, and another's drain as it is (stand-in)" {
	start_afresh 'drain-suspects = 3'
	root scontrol create partition=alone nodes=n3
	prove_sound n2
	ON=n1 root touch /run/gpus/{0,1}.bad
	started one -w n1 --gres=gpu:1 '/jobs/gpu.sh 50 100 2'
	started two -w n1 --gres=gpu:1 '/jobs/gpu.sh 50 100 2'
	wait_for_start "$(<"$BATS_FILE_TMPDIR/two")"
	root scontrol update nodename=n1 state=drain reason=cables
	break_gpus n3
	await_log 'n3 is not drained: it is the last node in service of partition alone'
	root retryd nodes --clear n3
	root scontrol delete partition=alone
	same "$(root sinfo -h -R -o '%N %E')" "n1 cables"
	same "$(root retryd nodes --json | jq -r .node)" n1
}

@test "what one user prints makes no node suspect, and a fault of all nodes accuses none" {
	start_afresh 'drain-suspects = 3'
	wait_for_end "$(submit -w n2 --array=1-8%1 "$GPU_FAULT")"
	AS=root eventually "retryd nodes --json | jq -e 'select(.node == \"n2\" and .failures == 8)'"
	same "$(node_row n2 '[.score > 13, .suspect, .may_drain] | join(" ")')" "true false false"
	contains "$(user retryd nodes)" "rests on one user's jobs"
	root retryd nodes --clear n2
	jobs=$(for who in user1 user2; do for node in n1 n2 n3; do
		AS=$who submit -w "$node" --array=1-5 'echo "cat: data: Stale file handle" >&2; exit 1'
	done; done | paste -sd ,)
	wait_for_end "$jobs"
	AS=root eventually 'retryd history --reason NETWORK --limit 99 --json | jq -es "length == 30"' 30
	nodes=$(root retryd nodes --json)
	prints_nothing jq 'select(.suspect)' <<<"$nodes"
	prints_nothing drained
}

@test "on-event gets each final failure as nobody, and again after a failure or a restart" {
	start_afresh
	printf '#!/bin/sh\ntest -e /tmp/ready || { touch /tmp/tried; exit 3; }\njq -c ".as = \\"$(id -un) $*\\"" >>/tmp/events\n' |
		ON=hub root sh -c 'cat >/usr/local/bin/hook; chmod 755 /usr/local/bin/hook'
	set_hub 'on-event = /usr/local/bin/hook a;b *'
	started cured --retry=1 --retry-error=same '((RETRYD_ATTEMPT == 2))'
	started lost -J '$(reboot) "x"' --retry=1 --retry-error=same 'echo "Error: no input" >&2; exit 1'
	collect cured
	collect lost
	await_log 'on-event has failed.*exited with code 3'
	ON=hub service restart retryd
	ON=hub root touch /tmp/ready
	ON=hub eventually 'test -s /tmp/events'
	same "$(events '[.job, .attempt, .user, .reason, .name, .as] | join("|")')" "$job|2|user1|ERROR|\$(reboot) \"x\"|nobody a;b *"
	same "$(events .why)" "$(root retryd why "$job")"
}

@test "a program that hangs is ended with its children, and holds up no job and no question" {
	printf '#!/bin/sh\nsleep 600 &\nexec sleep 601\n' | ON=hub root tee /usr/local/bin/hook
	run_job false
	ON=hub eventually 'pgrep -u nobody -x sleep'
	first=$(ON=hub root pgrep -u nobody -x sleep -d ,)
	run_job 'exit 2'
	check_attempt "$job" '.exit_code == 2'
	ON=hub root ps -p "$first"
	ON=hub eventually "! ps -p $first -o stat= | grep -v Z" 40
}

@test "report names the node where two users' jobs fail, and not one where a single user's do" {
	start_afresh
	jobs=()
	for who in user1 user2; do
		# The same work succeeds elsewhere, so it is not simply broken.
		jobs+=("$(AS=$who submit -J work -w n1 --array=1-20 true)" "$(AS=$who submit -J work -w n2 --array=1-4 'sleep 1; false')")
	done
	jobs+=("$(submit -J buggy -w n3 --array=1 false)")
	wait_for_end "$(IFS=, && echo "${jobs[*]}")"
	await_suspect n2
	same "$(root retryd report --json | jq -c '.suspect_nodes | map(.node)')" '["n2"]'
	contains "$(root retryd report)" "Suspect node n2: jobs of 2 users"
}

@test "the shipped program mails the owner what why says, once for an array" {
	start_afresh 'on-event = /usr/libexec/retryd/retryd-mail --server=smtp://127.0.0.1:2525 --domain=example.org'
	ON=hub user setsid -f timeout 120 python3 /jobs/mail_server.py /tmp/mail </dev/null >/dev/null 2>&1 3>&- 4>&-
	AS=user2 wait_for_end "$(AS=user2 submit --array=1-4 false)"
	run_job --mail-user=lab@example.com,boss -J $'odd\nBcc: x' 'echo "Error: no such sample" >&2; exit 1'
	ON=hub eventually 'grep "no such sample" /tmp/mail'
	mail=$(ON=hub root cat /tmp/mail | tr -d '\r')
	same "$(grep -E '^(To|Bcc):' <<<"$mail" | xargs)" "To: <user2@example.org> To: <lab@example.com>, <boss@example.org>"
	contains "$mail" "$(user retryd why "$job" | grep sample)"
	contains "$mail" "only mail for this array"
}

@test "a GPU that cannot be used is retried once, and counts against its node only if that helps" {
	start_afresh
	run_job --retry 'echo "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable" >&2; exit 1'
	same "$(attempts "$job" '[.reason, .hint, .confidence]' | xargs)" "[NODE_FAIL,gpu-fault,likely] [NODE_FAIL,gpu-fault,likely]"

	start_afresh
	prove_sound n3
	mismatch='((RETRYD_ATTEMPT == 2)) || { echo "Failed to initialize NVML: Driver/library version mismatch"; exit 18; }'
	run_job -w n1 "$mismatch"
	same "$(reason_of "$job")" NODE_FAIL
	prints_nothing root retryd nodes --json
	run_job -x n2 --retry "$mismatch"
	same "$(attempts "$job" .reason)" "NODE_FAIL OK"
	AS=root eventually "retryd nodes --json | jq -e 'select(.gpu_faults == 1)'" 60
	same "$(root retryd nodes --json | jq -r 'select(.failures > 0) | .node')" "$(attempts "$job" .nodes | cut -d ' ' -f 1)"
}
