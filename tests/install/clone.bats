#!/usr/bin/env bats
load ../cluster
load main-job

@test "installed from a clone of the last commit, the main job runs" {
	run ! root test -e /usr/bin/retryd
	git clone --quiet --bare "$TOP" "$BATS_TEST_TMPDIR/origin.git"
	tar -C "$BATS_TEST_TMPDIR" -c origin.git | root tar -x --no-same-owner
	root sh -ec 'git clone --quiet file:///root/origin.git clone; cd clone; autoreconf --install'
	build_and_install clone
	switch_on
	main_job_runs
}
