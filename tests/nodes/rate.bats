#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown() {
	on_all_hosts reset_site
	start_hub
}

WAITED='echo "waited $RETRYD_JITTER_MS"'

# The first job's turn is now, so a second in its pool must wait for most of a minute.
occupy() { run_job "$@" true; }

@test "a lone job waits 0 ms" {
	run_job --start-rate=1/s,lone "$WAITED"
	same "$output" "waited 0"
}

@test "starts are paced over both nodes together" {
	# Held, so that all reach their nodes at once, and only the rate can spread them.
	first=$(submit -H -w n1 --array=1-8 --start-rate=2/s 'echo "$(date +%s%3N) $RETRYD_JITTER_MS"')
	second=$(submit -H -w n2 --array=1-8 --start-rate=2/s 'echo "$(date +%s%3N) $RETRYD_JITTER_MS"')
	user scontrol release "$first,$second"
	wait_for_end "$first,$second"
	mapfile -t starts < <(user sh -c "cat slurm-${first}_*.out slurm-${second}_*.out" | sort -n)
	same "${#starts[@]}" 16
	between $((${starts[15]% *} - ${starts[0]% *})) 6800 60000
	# Each node by itself would make none wait for more than 3.5 s.
	between "$(printf '%s\n' "${starts[@]}" | cut -d ' ' -f 2 | sort -n | tail -1)" 3600 7500
}

@test "a queue holds up neither another user nor another pool, and a cancelled job frees its turn" {
	occupy --start-rate=3/m,busy
	queue=$(submit --array=1-5 --start-rate=3/m,BUSY 'echo started')
	eventually "test \$(ls slurm-${queue}_*.out | wc -l) = 5"
	AS=user2 run_job --start-rate=3/m,busy "$WAITED"
	same "$output" "waited 0"
	run_job --start-rate=3/m,other "$WAITED"
	same "$output" "waited 0"
	user scancel "$queue"
	wait_for_end "$queue"
	same "$(reason_of "$queue")" CANCELLED
	run_job --start-rate=3/m,busy "$WAITED"
	between "${output#waited }" 0 20000
}

@test "a turn that is too far off becomes jitter, and the job is told" {
	on_all_hosts set_site max-start-jitter=1s
	occupy --start-rate=1/h,far
	run_job --start-rate=1/h,far "$WAITED"
	contains "$output" "falls back to --start-jitter=1s: its turn is further off"
}

@test "a site can set a rate for one partition, and a ceiling" {
	on_all_hosts set_site start-rate@main=1/s start-rate=off start-rate@other=1/h max-start-rate=2/s
	run_job "$WAITED"
	same "$output" "waited 0"
	run_job --start-rate=off "$WAITED"
	same "$output" "waited "
	run_job --start-rate=50/s true
	contains "$output" "--start-rate is lowered to 2/s"
	on_all_hosts set_site start-rate@other=1/s
	run_job "$WAITED"
	same "$output" "waited "
}

@test "with the hub away it falls back to jitter, and says so" {
	ON=hub service stop retryd
	run_job --start-rate=100/s "$WAITED"
	contains "$output" "--start-rate falls back to --start-jitter=1s: the hub does not answer"
	between "${output##*waited }" 0 1000
}
