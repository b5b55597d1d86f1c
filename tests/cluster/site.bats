#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown() {
	reset_site
	restore_slurm
	service start retryd
}

@test "site defaults apply, and off turns them off" {
	set_site mem-guard=50% start-jitter=200ms-200ms
	show='echo $RETRYD_JITTER_MS $(ulimit -d) $(srun sh -c "ulimit -d")'
	run_job --mem=200M "$show"
	same "$output" "200 102400 102400"
	run_job --mem=200M --mem-guard=off --start-jitter=OFF "$show"
	same "$output" "unlimited unlimited"
}

@test "the site's ceiling lowers a guard, and the job is told" {
	set_site max-mem-guard=80%
	run_job --mem=100M --mem-guard=100% 'ulimit -d'
	same "$output" $'retryd: --mem-guard is lowered to 80M, the site\'s ceiling\n81920'
}

@test "a mistake on the plugin's line is logged with its place, and stops no job" {
	set_site max-start-jitter=1s mem-guard=lots colour=blue
	run_job 'srun echo ran'
	same "$output" ran
	contains "$(root cat /var/log/slurm/slurmd.log)" "plugstack.conf, spank_retryd.so, argument 2 (mem-guard=lots) is ignored"
	run -1 user retryd check
	contains "$output" "/etc/slurm/plugstack.conf:1: 'colour=blue' is ignored: no such setting"
	node_is_healthy
}

@test "check names a slip on the plugin's line with its likely meaning, and a guard with no unit caps nothing" {
	set_site mem-guard=90 retry@mian=3 retry@main,gpu=3 stal-limit=1h retry=2 retry=30
	run_job --mem=1G 'ulimit -d'
	same "$output" unlimited
	run -1 user retryd check
	contains "$output" "You probably mean mem-guard=90%"
	contains "$output" "there is no partition mian. You probably mean main"
	contains "$output" "You probably mean retry@main=3 retry@gpu=3"
	contains "$output" "You probably mean stall-limit"
	contains "$output" "'retry=30' overrides 'retry=2'"
	contains "$output" "retry=30 is lowered to 20"
}

@test "check passes on a sound installation" {
	eventually 'retryd history'
	run -0 user retryd check
	output_lacks FAULT
}

@test "check names each fault, and its cure" {
	root sh -c 'printf "\n\nretension = 1d\n" >/etc/retryd/retryd.conf; : >/etc/slurm/plugstack.conf'
	run -1 user retryd check
	contains "$output" "/etc/retryd/retryd.conf:3: retension: no such setting"
	contains "$output" "Add the line: optional /usr/lib/slurm/spank_retryd.so"
	contains "$output" "sbatch does not load the plugin"
	service stop retryd
	run -3 user retryd check
	contains "$output" "systemctl enable --now retryd"
}

@test "check names a setting on a line of its own, and a key that is given twice" {
	root sh -c 'echo mode=observe >>/etc/slurm/plugstack.conf; printf "%s\n" retention=9d retention=8d >>/etc/retryd/retryd.conf'
	run -1 user retryd check
	contains "$output" "'mode=observe' has no effect on a line of its own"
	contains "$output" "retention: this overrides line"
}

@test "check follows an include" {
	eventually 'retryd history'
	root sh -c 'cd /etc/slurm; mv plugstack.conf retryd.spank; echo "include /etc/slurm/*.spank" >plugstack.conf'
	run -0 user retryd check
	contains "$output" "/etc/slurm/retryd.spank:"
}

@test "a site's own signature is recognised, with its advice" {
	root sh -c 'printf "%s\n" "[signature Solver]" "memory = ^E42 workspace [0-9]+ MB" "advice = Lower WORKSPACE." >>/etc/retryd/retryd.conf'
	run_job --mem=100M --mem-guard 'echo "E42 workspace 900 MB"; exit 1'
	contains "$output" "retryd: Solver said: E42"
	contains "$output" 'retryd: Lower WORKSPACE.'
	contains "$output" 'retryd: Next time ask for --mem='
	check_attempt "$job" '.reason == "OOM" and .confidence == "likely" and .refused_mb == 900'
}

@test "a kill by Slurm's polling is OOM, with or without its message" {
	become_polling_site
	scenario 33
	job=$(submit -o /dev/null --mem=100M '/jobs/eat.bin 300 600')
	wait_for_end "$job"
	same "$(reason_of "$job")" OOM
	run_job 'scancel --signal=KILL $SLURM_JOB_ID; sleep 600'
	same "$(reason_of "$job")" CANCELLED
}

@test "mapped files count towards a silent kill by polling, unless the site leaves them out" {
	become_polling_site
	user sh -c 'head -c 60M /dev/zero >mapped'
	maps=$'import mmap, os, time\nm = mmap.mmap(os.open("mapped", os.O_RDONLY), 0, prot=mmap.PROT_READ); m.find(b"x"); own = bytearray(60 << 20)\nprint("ready", flush=True); time.sleep(600)'
	job=$(submit -o /dev/null --mem=100M "python3 -c '$maps'")
	wait_for_end "$job"
	same "$(reason_of "$job")" OOM
	change_slurm 'sed -i s/=OverMemoryKill/=OverMemoryKill,NoShared/ slurm.conf'
	job=$(submit --mem=100M "python3 -c '$maps'")
	wait_for_output "$job" ready
	eventually "retryd why $job --json | jq -e '.. | .peak_mem_mb? // empty | . >= 60'"
	user scancel --full --signal=KILL "$job"
	wait_for_end "$job"
	same "$(reason_of "$job")" CANCELLED
}

@test "the memory that is suggested, advised or retried with covers the mapped files that polling counts" {
	become_polling_site
	user sh -c 'head -c 200M /dev/zero >mapped'
	maps='import mmap, os, time; m = mmap.mmap(os.open("mapped", os.O_RDONLY), 0, prot=mmap.PROT_READ); m.find(b"x"); time.sleep(8)'
	run_job -J maps --mem=900M "python3 -c '$maps'"
	mem_mb=$(user retryd suggest --name maps --json | jq .mem_mb)
	run_job -J maps --mem="${mem_mb}M" "python3 -c '$maps'"
	same "$(reason_of "$job")" OK
	between "$mem_mb" 210 400
	job=$(submit --mem=50M --retry=1 "python3 -c '$maps'")
	killed=$(submit --mem=50M "python3 -c '$maps'")
	wait_for_end "$killed"
	wait_for_end "$job"
	same "$(reason_of "$job")" OK
	between "$(user retryd why "$killed" | grep -oP -- '--mem=\K[0-9]+(?=M)' | tail -n 1)" 220 400
}

# slurmd prints this notice when a job's steps together are over the limit that it remembers.
# From Slurm 26.05 it then cancels the job. Before that it kills nothing.
@test "Slurm's notice of a job over its memory is OOM only if a kill comes with it" {
	become_polling_site
	notices='grep -c "Exceeded job memory limit" slurm-$SLURM_JOB_ID.out'
	over='/jobs/eat.bin 60 600 & srun sh -c "/jobs/eat.bin 60 600 & until test -e noticed-$SLURM_JOB_ID; do sleep 0.2; done; kill \$!" &'
	until_noticed="until [ \$($notices) -gt 0 ]; do sleep 0.2; done"
	end_step='touch noticed-$SLURM_JOB_ID; wait $!'
	healthy=$(submit --mem=100M "$over $until_noticed; $end_step")
	faulty=$(submit --mem=100M "trap 'echo RuntimeError: got a signal >&2' TERM; cat no-such-input; $over $until_noticed; $end_step; exit 1")
	killed=$(submit --mem=100M "srun /jobs/eat.bin 300 600 >/dev/null 2>&1; $until_noticed")
	silent=$(submit -o /dev/null --mem=100M "$over wait")
	for job in "$healthy" "$faulty" "$silent"; do eventually "retryd why $job | grep -E 'memory +1[0-9]{2}M now'"; done
	wait_for_end "$killed"
	# slurmd looks at each health check. It would forget the limits if it were restarted too.
	root sh -c 'printf "%s\n" HealthCheckProgram=/bin/true HealthCheckInterval=1 >>/etc/slurm/slurm.conf'
	service restart slurmctld
	for job in "$healthy" "$faulty"; do wait_for_end "$job"; done
	if [[ $(user sinfo -V) == *' 26.'* ]]; then
		states='CANCELLED CANCELLED' reasons='OOM OOM OOM OOM' cause='Slurm polls memory'
	else
		states='COMPLETED FAILED' reasons='OK ERROR OOM CANCELLED' cause=no-such-input
		user scancel "$silent"
	fi
	wait_for_end "$silent"
	same "$(slurm_state "$healthy") $(slurm_state "$faulty")" "$states"
	same "$(reason_of "$healthy") $(reason_of "$faulty") $(reason_of "$killed") $(reason_of "$silent")" "$reasons"
	contains "$(user retryd why "$faulty")" "$cause"
}

@test "under PrivateData, next and check do without the nodes and partitions" {
	change_slurm 'echo PrivateData=nodes,partitions,reservations >>slurm.conf'
	run_job --mem=20M --mem-guard '/jobs/eat.bin 24'
	contains "$(user retryd next "$job")" --mem=40M
	contains "$(user retryd check)" "PrivateData hides them"
}

@test "with one node and no hub, a failed PrologSlurmctld uses no retry, and adds no line" {
	change_slurm 'printf "%s\n" "#!/bin/sh" "! mkdir /tmp/failed-\$SLURM_JOB_ID" >fails-once; chmod 755 fails-once
		echo PrologSlurmctld=/etc/slurm/fails-once >>slurm.conf'
	run_job --retry=1 --retry-error=same 'echo "run $RETRYD_ATTEMPT"; exit 1'
	same "$(attempts "$job" .reason) $(head -n 1 <<<"$output")" "PREEMPTED ERROR ERROR run 2"
}

@test "a slow save at a preemption is a new checkpoint" {
	change_slurm "printf '%s\n' PreemptType=preempt/partition_prio PreemptMode=CANCEL \
		'PartitionName=low Nodes=ALL PriorityTier=0 GraceTime=60' >>slurm.conf"
	victim=$(submit -p low --exclusive --retry-from=preempted 'cat preempted && exit
		srun sh -c "echo up; sleep 600"; { echo 1; sleep 4; } >preempted; exit 143')
	wait_for_output "$victim" up
	run_job true
	wait_for_end "$victim"
	contains "$(output_of "$victim")" "Its checkpoint advanced"
}

@test "a preempted job is PREEMPTED, with or without a grace time" {
	for grace in 0 60; do
		change_slurm "printf '%s\n' PreemptType=preempt/partition_prio PreemptMode=CANCEL \
			'PartitionName=low Nodes=ALL PriorityTier=0 GraceTime=$grace' >>slurm.conf"
		victim=$(submit -p low --exclusive 'sleep 600 & trap "exit 1" TERM; srun sh -c "echo up; sleep 600"')
		wait_for_output "$victim" up
		run_job true
		wait_for_end "$victim"
		same "$(reason_of "$victim")" PREEMPTED
		victim=$(submit -p low --exclusive 'srun sh -c "echo up; sleep 600"; exit 0')
		wait_for_output "$victim" up
		run_job true
		wait_for_end "$victim"
		same "$(reason_of "$victim")" PREEMPTED
		restore_slurm
	done
}
