#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# A site where only the controller has Slurm's files.
load matrix

SLURM='sed -i /^PlugStackConfig/d slurm.conf; echo SlurmctldParameters=enable_configless >>slurm.conf'

after_slurm() {
	for host in login n1 n2; do
		ON=$host root sh -c 'rm /etc/slurm/*.conf; echo SLURM_CONF_SERVER=hub >/etc/environment'
	done
	for host in n1 n2; do ON=$host service restart slurmd; done
	root /testbed/wait-ready 2
}

set_plugstack() {
	ON=hub root sh -c "echo '$1' >/etc/slurm/plugstack.conf; scontrol reconfigure"
	for host in n1 n2; do ON=$host eventually "grep -qx '$1' /run/slurm/conf/plugstack.conf"; done
	root /testbed/wait-ready 2
}

@test "configless: the invariants hold" { check_invariants; }

@test "configless: check reads the controller's plugstack.conf, on a submit host and on a node" {
	use_plugin retry@mian=3
	run -1 user retryd check
	contains "$output" "the controller's plugstack.conf:1 loads the plugin"
	contains "$output" "You probably mean main"
	output_lacks /proc/
	ON=n1 run -1 root retryd check
	contains "$output" "You probably mean main"
	use_plugin
	run -0 user retryd check
}

@test "configless: mode=off reaches a job that is running" {
	job=$(submit --start-jitter=9m-9m -t 60 'echo ran')
	wait_for_start "$job"
	use_plugin mode=off
	wait_for_end "$job" 60
	same "$(output_of "$job")" ran
}
