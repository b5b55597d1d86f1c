#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Nodes that die, and networks that part.
load ../cluster

teardown() {
	start_hub
	power_on n1
	power_on n2
}

STAYS='sleep 1; echo "attempt $RETRYD_ATTEMPT on $SLURMD_NODENAME after $RETRYD_LAST_REASON"'

@test "a node that loses power: each kind of job on it is NODE_FAIL, once" {
	submit_scenarios 29
	started two-nodes -N2 --retry "$STAYS; ((RETRYD_ATTEMPT > 1)) || srun sleep 600"
	started spent -w n2 --retry-node-fail=never "$STAYS; ((RETRYD_ATTEMPT > 1)) || sleep 600"
	bystander=$(submit -w n1 'until test -e power-is-back; do sleep 0.5; done')
	scriptless=$(user salloc --no-shell -w n2 2>&1 | grep -oE '[0-9]+$' | head -n 1)
	for name in 29 two-nodes spent; do wait_for_output "$(<"$BATS_FILE_TMPDIR/$name")" 'ready\|attempt 1 on'; done
	power_off n2
	for job in "$scriptless" $(cat "$BATS_FILE_TMPDIR"/{29,two-nodes,spent}); do
		eventually "retryd why $job"
		check_attempt "$job" '.reason == "NODE_FAIL" and .confidence == "certain"'
		contains "$(evidence_of "$job")" "Its node n2 went down"
	done
	run -4 user retryd why "$bystander"

	power_on n2
	user touch power-is-back
	collect two-nodes
	same "$(attempts "$job" .reason)" "NODE_FAIL OK"
	contains "$output" "attempt 2 on n1 after NODE_FAIL"
	collect spent
	same "$(attempts "$job" '[.reason, .mem_mb]')" '["NODE_FAIL",128] ["OK",128]'
	contains "$(attempts "$job" .action)" "requeued unchanged by Slurm, not by --retry"
	same "$(attempts "$(<"$BATS_FILE_TMPDIR/29")" .reason) $(reason_of "$bystander")" "NODE_FAIL OK"
}

@test "other-node keeps a retry off the dead node, and lets it back when no other is left" {
	job=$(submit --retry "$STAYS; ((RETRYD_ATTEMPT == 3)) || sleep 600")
	wait_for_output "$job" 'attempt 1 on n1'
	power_off n1
	declare_down n1
	wait_for_output "$job" 'attempt 2 on n2 after NODE_FAIL'
	contains "$(user scontrol show job "$job")" ExcNodeList=n1
	power_on n1
	power_off n2
	declare_down n2
	wait_for_output "$job" 'attempt 3 on n1 after NODE_FAIL'
	wait_for_end "$job"
	same "$(attempts "$job" .action)" "not on n1 not on n2 null"
}

@test "a node that was only cut off comes back with its own report, and the attempt stays one NODE_FAIL" {
	job=$(submit --retry "$STAYS; ((RETRYD_ATTEMPT > 1)) || sleep 600")
	wait_for_output "$job" 'attempt 1 on n1'
	ON=n1 root ip link set eth0 down
	declare_down n1
	wait_for_output "$job" 'attempt 2 on n2'
	ON=n1 root ip link set eth0 up
	# As it registers, the controller has it end the attempt that it still runs.
	ON=n1 service restart slurmd
	eventually "retryd why $job --json | jq -e '.attempts[0].peak_mem_mb'"
	same "$(attempts "$job" '[.reason, .action]')" '["NODE_FAIL","not on n1"] ["OK",null]'
}

@test "the hub asks the controller nothing about jobs while no node changes" {
	ON=hub service restart retryd
	start_hub
	job=$(submit 'sleep 1; echo up; sleep 600')
	wait_for_output "$job" up
	root sdiag --reset
	AS=root eventually 'sdiag | grep -E "REQUEST_NODE_INFO .*count:[3-9]"'
	lacks REQUEST_JOB_INFO root sdiag
	user scancel "$job"
}

count_started() { eventually "test \$(ls began | wc -l) -ge $1"; }

@test "500 jobs, a cut network, a killed hub and a dead node: each attempt is in the history exactly once" {
	user mkdir began
	# It ends while its node is cut off, so that at least one report has to wait there.
	wait_for_output "$(submit -w n1 'echo up; until test -e cut-off; do sleep 0.1; done')" up
	# The last 200 see to it that n1 has work when it dies.
	job=$(submit -J storm --array=1-500%100 -o /dev/null 'touch began/$SLURM_ARRAY_TASK_ID.$((SLURM_RESTART_COUNT + 1))
		if ((SLURM_ARRAY_TASK_ID > 300)) && ! test -e n1-died; then
			test $SLURMD_NODENAME != n1 || { touch n1-works; sleep 600; }
			until test -e n1-works; do sleep 1; done
		fi
		sleep 0.$((RANDOM % 10))')
	count_started 50
	ON=n1 root ip link set eth0 down
	user touch cut-off
	ON=n1 AS=root eventually "sqlite3 /var/lib/retryd/history.db 'SELECT 1 FROM outbox' | grep 1"
	ON=n1 root ip link set eth0 up
	count_started 150
	ON=hub root kill -KILL "$(ON=hub service pid retryd)"
	count_started 220
	ON=hub service restart retryd
	eventually 'test -e n1-works'
	power_off n1
	user touch n1-died
	eventually 'sinfo -h -n n1 -o %t | grep down'
	power_on n1
	wait_for_end "$job"

	# What Slurm counts as having been started, which includes launches that a dead node never got.
	user squeue -h -r -t all -j "$job" -O ArrayTaskID,RestartCnt |
		awk '{ for (i = 1; i <= $2 + 1; i++) print $1 "." i }' | sort >"$BATS_TEST_TMPDIR/expected"
	eventually "test \$(retryd history --name storm --json | wc -l) -ge $(wc -l <"$BATS_TEST_TMPDIR/expected")" 60 || true
	user retryd history --name storm --json | jq -r '"\(.job | split("_")[1]).\(.attempt)"' | sort | diff "$BATS_TEST_TMPDIR/expected" -
	began=$(user ls began)
	prints_nothing comm -23 <(sort <<<"$began") "$BATS_TEST_TMPDIR/expected"
	between "$(user retryd history --name storm --reason NODE_FAIL --json | wc -l)" 1 500
	same "$(user retryd why "$job" --json | jq -r .reason | sort -u)" OK
}
