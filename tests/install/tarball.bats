#!/usr/bin/env bats
load ../cluster
load main-job

@test "installed from the release tarball, the main job runs" {
	run ! root test -e /usr/bin/retryd
	root tar -xz <"$(echo "$PACKAGES"/*.tar.gz)"
	build_and_install 'slurm-retryd-*'
	switch_on
	main_job_runs
}
