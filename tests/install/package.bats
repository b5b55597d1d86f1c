#!/usr/bin/env bats
load ../cluster
load main-job

# across COMMAND: runs it as root while a guarded job runs, which must then succeed.
across() {
	# shellcheck disable=SC2016 # the job expands it
	job=$(submit --mem=100M --mem-guard --retry 'echo up; until test -e go-$SLURM_JOB_ID; do sleep 1; done; srun echo fine')
	wait_for_output "$job" up
	root sh -ec "$1"
	user touch "go-$job"
	wait_for_end "$job"
	same "$(slurm_state "$job") $(output_of "$job" | tail -n 1)" "COMPLETED fine"
	node_is_healthy
}

@test "installed from the package, the main job runs" {
	run ! root test -e /usr/bin/retryd
	root dd of=retryd.deb <"$(echo "$PACKAGES"/*.deb)"
	root dpkg --install retryd.deb
	contains "$(root dpkg-query -W -f "\${Depends}" slurm-retryd)" "slurm-wlm-basic-plugins (<< $RELEASE.999)"
	switch_on
	main_job_runs
}

@test "an upgrade under a running job breaks no job, and loses no history" {
	daemon=$(service pid retryd)
	across 'dpkg-deb --raw-extract retryd.deb newer; sed -i "s/^Version: .*/&+1/" newer/DEBIAN/control
		dpkg-deb -Znone --build newer; dpkg --install newer.deb'
	[[ $(service pid retryd) != "$daemon" ]]
	same "$(reason_of "$job") $(attempts 1 .reason)" "OK OOM OK"
}

@test "nor does a removal" {
	across 'dpkg --purge slurm-retryd'
	run_job 'echo plain'
	same "$(tail -n 1 <<<"$output") $(slurm_state "$job")" "plain COMPLETED"
	run ! root test -e /sys/fs/bpf/retryd-3/steps
	root dpkg --install retryd.deb
	same "$(attempts 1 .reason)" "OOM OK"
}
