# shellcheck shell=bash
# What tests and benchmarks do on the cluster that is up. They run on the host; jobs run as user1.

fail() {
	printf '%s\n' "$*" >&2
	return 1
}

user() { cluster_run --user "${AS:-user1}" --node "${ON:-submit}" -- "$@"; }
root() { AS=root user "$@"; }
with_conda() { user env PATH="$ALSO_BIND/bin:/usr/bin:/bin" "$@" </dev/null; }
service() { root /testbed/service "$@"; }

# submit [SBATCH_OPTION]... SCRIPT_TEXT: prints the job's id.
submit() {
	printf '#!/bin/bash\n%s\n' "${!#}" | user sbatch --parsable "${@:1:$#-1}"
}

queue_and_nodes() {
	root timeout 10 sh -c 'squeue -O JobID,Name,State,Reason,StartTime,MinMemory,NodeList | head -n 20
		sinfo -N -O NodeList,StateLong,AllocMem,CPUsState,GresUsed,Reason' </dev/null
}

# Polls inside the cluster: eventually SHELL_TEXT [SECONDS].
eventually() {
	user timeout "${2:-200}" sh -c "until $1; do sleep ${POLL_SECONDS:-0.2}; done" >/dev/null 2>&1 ||
		fail "never came true: $1"$'\n'"$(queue_and_nodes 2>&1)"
}

wait_for_start() { eventually "test -e slurm-$1.out"; }
wait_for_output() { eventually "grep -q '$2' slurm-$1.out"; }
wait_for_end() { eventually "queue=\$(squeue -h -j $1) && test -z \"\$queue\"" "${2-}"; }

# Runs a job to its end, and leaves its id in $job and its output in $output.
run_job() {
	job=$(submit "$@")
	wait_for_end "$job"
	# shellcheck disable=SC2034 # for the caller to read
	output=$(output_of "$job")
}

# Without what srun says if it starts before the controller has heard that the last step has ended.
output_of() { user sed -E '/^srun: (Step created for |Job [0-9]+ step creation (temporarily|still) disabled)/d' "slurm-$1.out"; }
slurm_state() { user squeue -h -t all -j "$1" -o %T; }
reason_of() { user retryd why "$1" --reason; }

# attempt JOB JQ_FILTER: of the job's latest attempt.
attempt() { user retryd why "$1" --json | jq -r ".attempts[-1] | $2"; }

set_site() {
	root sh -c "echo 'optional /usr/lib/slurm/spank_retryd.so $*' >/etc/slurm/plugstack.conf"
}

reset_site() { root /testbed/reset-site; }

restart_slurm() {
	if [[ -z ${ON-} ]]; then
		service restart slurmctld
		service restart slurmd
		root /testbed/wait-ready 1
	elif [[ $ON != login ]]; then
		service restart "$([[ $ON == hub ]] && echo slurmctld || echo slurmd)"
	fi
}

# change_slurm SHELL_TEXT: runs it in /etc/slurm, until restore_slurm.
change_slurm() {
	root sh -c "cd /etc/slurm; test -e saved.tar || tar -cf saved.tar slurm.conf cgroup.conf; $1"
	restart_slurm
}

restore_slurm() {
	root test -e /etc/slurm/saved.tar || return 0
	root sh -c 'cd /etc/slurm; tar -xf saved.tar; rm saved.tar'
	restart_slurm
}

NO_CGROUPS='sed -i "s|proctrack/cgroup|proctrack/linuxproc|; s|task/cgroup|task/none|" slurm.conf'

become_polling_site() {
	change_slurm "$NO_CGROUPS; printf '%s\\n' JobAcctGatherType=jobacct_gather/linux \\
		JobAcctGatherParams=OverMemoryKill JobAcctGatherFrequency=task=2 >>slurm.conf"
}

# fill_node JOB: once the job is up, a process outside Slurm takes all the memory there is.
fill_node() {
	wait_for_output "$1" ready
	eventually 'pgrep -x eat.bin'
	root /jobs/eat.bin 8000 || true
}

submit_scenario() { user sh -c "${ALSO_BIND:+PATH=\$PATH:$ALSO_BIND/bin} sbatch --parsable /jobs/scenarios/$1-*.sh"; }

# The pattern that the evidence must match, in the scenarios that have a line to quote.
expected_cause() { sed -n 's/^# Cause: //p' "$TOP/tests/jobs/scenarios/$1"-*.sh; }
evidence_of() { attempt "$1" '.evidence | join(" ")'; }

expected_reason() {
	local file=("$TOP/tests/jobs/scenarios/$1"-*.sh)
	cut -d - -f 2 <<<"${file[0]##*/}"
}

# A scenario that requeues itself stays in the queue, held.
wait_for_scenario() { eventually "queue=\$(squeue -h -j $1 -o %T,%r) && ! echo \"\$queue\" | grep -v 'PENDING,.*[Hh]eld' | grep ." 400; }

# These need a cluster of several nodes.
on_all_hosts() {
	local host
	for host in login hub $(basename -s .pid "$(state_dir)"/n*.pid); do ON=$host "$@" </dev/null; done
}

start_hub() {
	ON=hub service start retryd
	eventually 'retryd history --limit 1'
}

power_off() { ON=$1 root /testbed/power off; }

# Saves the wait for SlurmdTimeout. Until Slurm has missed the node, a late answer could bring it back.
declare_down() {
	root timeout 5 sh -c "until sinfo -h -n $1 -o %t | grep -q '[*]'; do sleep 0.2; done" || true
	root scontrol update nodename="$1" state=down reason=unreachable
}

power_on() {
	# For 10 s the controller keeps trying to end the node's jobs. No real node boots in that time, and
	# one that did would have their next attempts killed.
	AS=root eventually "! sinfo -h -n $1 -o %t | grep down || sdiag | grep -x 'Agent count: *0'"
	ON=$1 root /testbed/power on
	eventually "sinfo -h -n $1 -o %t | grep -xE 'idle|mix|alloc'"
}

become_polling_cluster() {
	on_all_hosts become_polling_site
	root /testbed/wait-ready 2
}

# crowd MANNER: user2 crowds the daemon or the hub, until calm_down.
crowd() {
	AS=user2 user setsid -f sh -c "python3 /jobs/crowd.py $1 >crowd.log 2>&1" </dev/null >/dev/null 2>&1 3>&- 4>&-
	AS=user2 eventually 'grep crowding crowd.log'
}

calm_down() {
	AS=user2 user sh -c 'rm crowd.log; touch calm'
	AS=user2 eventually '! test -e calm'
}
