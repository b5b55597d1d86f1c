#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# mode=observe, mode=off and notices=off: the steps of a rollout, and the way back.
load ../cluster

teardown() { reset_site; }

ASKS=(--mem=20M --mem-guard --start-jitter=9m-9m --stall-limit=5s --retry-error=same -t 60)
SHOWS='echo "$(ulimit -d) $(env | grep RETRYD | grep -cv ^RETRYD_MEM_) $(srun sh -c "ulimit -d")"'

@test "mode=off accepts our options and ignores them" {
	set_site mode=off mem-guard=50% retry=3
	run_job "${ASKS[@]}" "$SHOWS; exit 1"
	same "$output $(slurm_state "$job")" "unlimited 0 unlimited FAILED"
	run -4 user retryd why "$job"
	contains "$output" "the site has mode=off"
	run_job --retry --no-requeue true
	same "$(user retryd status "$job")" success
	user srun --retry true
}

@test "under either mode, a script that asked for a guard still has its budget, and no other has one" {
	for mode in off observe; do
		set_site mode=$mode mem-guard=50%
		run_job --mem=200M --mem-guard 'echo "$RETRYD_MEM_LIMIT_MB $RETRYD_MEM_BUDGET_MB"'
		same "$mode $output" "$mode 180 135"
		run_job --mem=200M 'env | grep -c RETRYD'
		same "$mode $output" "$mode 0"
	done
}

@test "a partition's mode wins, and a mistyped one leaves jobs alone" {
	set_site mode@main=on mode=off
	run_job --mem=100M --mem-guard 'ulimit -d'
	same "$output" 92160
	for words in mode@main=off 'Mode = "OFF",' mode=obsreve; do
		set_site "$words"
		run_job --mem=100M --mem-guard 'ulimit -d'
		same "$words $output" "$words unlimited"
	done
}

@test "mode=off reaches jobs that wait, stall or are about to be retried" {
	started waits -t 60 --start-jitter=9m-9m 'echo ran'
	started stalls --stall-limit=8s 'echo up; sleep 12; echo lived'
	started fails --retry-error=same 'echo up; until test -e switched; do sleep 0.2; done; exit 1'
	wait_for_start "$(<"$BATS_FILE_TMPDIR/waits")"
	for name in stalls fails; do wait_for_output "$(<"$BATS_FILE_TMPDIR/$name")" up; done
	set_site mode=off
	user touch switched
	collect fails
	same "$output, $(attempts "$job" .action)" "up, not retried: the site has since set mode=off"
	collect waits
	same "$output" ran
	collect stalls
	same "$output" $'up\nlived'
}

@test "mode=observe touches no job, and report says what would have been done" {
	set_site mode=observe
	since=$(sleep 1 && date -u +%FT%TZ)
	# Its srun alone can pass a smaller guard.
	started asks "${ASKS[@]}" --mem=200M "$SHOWS; sleep 8; exit 1"
	started over --mem=20M '/jobs/eat.bin 40 2 >/dev/null'
	started network 'echo "ConnectionRefusedError: [Errno 111] Connection refused"; exit 1'
	started fits --mem=200M 'sleep 1'
	collect asks
	same "$output $(attempts "$job" .reason)" "unlimited 0 unlimited ERROR"
	contains "$(user retryd why "$job")" "before its end, for a stall"
	collect over
	same "$output$(reason_of "$job")" OK
	contains "$(attempt "$job" '.would_have[0]')" "A guard of 18M would have held it back"
	collect network
	output_lacks retryd
	check_attempt "$job" '.retried == false and (.would_have[0] | contains("would have been retried"))'
	collect fits
	check_attempt "$job" '.would_have == []'
	same "$(user retryd report --since "$since" --json | jq -c '[.curable_failures, (.observed | del(.would_save_core_hours, .would_extend, .would_keep_core_hours))]')" \
		'[1,{"attempts":4,"would_retry":2,"would_stop":1,"would_refuse":1,"would_harm":1}]'
	contains "$(user retryd report --since "$since")" "2 would have been retried"
}

@test "notices=off spares a job that asked for nothing, and no other" {
	set_site notices=off mem-guard=90% retry=1
	started silent --mem=20M '/jobs/eat.bin 100'
	started told --mem=20M --retry=1 '/jobs/eat.bin 100'
	collect silent
	output_lacks retryd
	same "$(attempts "$job" .reason)" "OOM OOM"
	collect told
	contains "$output" "retryd: Job $job ran out of memory"
}
