#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# A site whose PrologSlurmctld fails once for each job that asks for anything, and whose Prolog can.
load matrix

SLURM='cat >fails-once <<"SCRIPT"
#!/bin/sh
case $SLURM_JOB_NAME in asking | unlucky) ! mkdir "/tmp/failed-$SLURM_JOB_ID" 2>/dev/null ;; esac
SCRIPT
printf "#!/bin/sh\n! rm /tmp/prolog-fails 2>/dev/null\n" >may-fail
chmod 755 fails-once may-fail
printf "%s\n" PrologSlurmctld=/etc/slurm/fails-once Prolog=/etc/slurm/may-fail >>slurm.conf'

@test "failing prologs: the invariants hold" { check_invariants; }

@test "a failed prolog uses no retry, and the first run is treated as the first" {
	user sh -c 'echo stale >first.out'
	run_job -J unlucky --retry=1 --retry-error=same 'echo "run $RETRYD_ATTEMPT"; ((RETRYD_ATTEMPT > 2))'
	same "$(attempts "$job" .reason) $(head -n 1 <<<"$output")" "PREEMPTED ERROR OK run 2"
	contains "$(user retryd why "$job" --all)" "no node saw it begin"
	wait_for_end "$(submit -J unlucky -o first.out --retry 'echo [1]')"
	same "$(user cat first.out)" "[1]"
}

@test "a restart of slurmd on an idle node blames it for nobody's restarts" {
	jobs=$(for who in user1 user2; do for _ in 1 2 3; do AS=$who submit -J unlucky -w n2 true; done; done | paste -sd ,)
	wait_for_end "$jobs"
	ON=hub root sdiag --reset
	ON=n1 service restart slurmd
	AS=root eventually 'sdiag | grep -E "REQUEST_JOB_INFO +\("'
	root sdiag --reset
	AS=root eventually 'sdiag | grep -E "REQUEST_NODE_INFO .*count:[2-9]"'
	same "$(root retryd history --name unlucky --since 2m --json | jq -r 'select(.attempt == 1) | .nodes' | sort -u)" null
	prints_nothing root retryd history --reason NODE_FAIL --json
	lacks Suspect root retryd report
}

@test "a node's own failed prolog is Slurm's to answer, and why says that the job is held" {
	ON=n2 root touch /tmp/prolog-fails
	job=$(submit -w n2 --retry=1 --retry-error=same '((RETRYD_ATTEMPT > 2))')
	eventually "retryd why $job | head -n 1 | grep 'is held'"
	root scontrol update nodename=n2 state=resume
	root scontrol release "$job"
	wait_for_end "$job"
	same "$(attempts "$job" .reason)" "PREEMPTED ERROR OK"
}
