#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster
export POLL_SECONDS=1

@test "a kill that is still counted in an earlier attempt's cgroup does not stop the next" {
	job=$(submit --mem=100M --mem-guard=cgroup --retry=1 'echo "cgroup $(cut -d: -f3 /proc/self/cgroup)"
		until test -e go-$SLURM_JOB_ID; do sleep 0.5; done; /jobs/eat.bin 120 3 || sleep 600; echo "attempt $RETRYD_ATTEMPT went on"')
	wait_for_output "$job" '^cgroup /'
	# Slurm cannot remove a cgroup that has one of someone else's in it.
	root mkdir "/sys/fs/cgroup$(output_of "$job" | sed -n 's/^cgroup //p')/stuck"
	user touch "go-$job"
	wait_for_end "$job"
	same "$(output_of "$job" | grep 'went on')" "attempt 2 went on"
}
