#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

teardown() {
	reset_site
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

@test "check passes on a sound installation" {
	eventually 'retryd history'
	run -0 user retryd check
	lacks "$output" FAULT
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

@test "check follows an include" {
	eventually 'retryd history'
	root sh -c 'cd /etc/slurm; mv plugstack.conf retryd.spank; echo "include /etc/slurm/*.spank" >plugstack.conf'
	run -0 user retryd check
	contains "$output" "/etc/slurm/retryd.spank:"
}
