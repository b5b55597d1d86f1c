#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Retries on a site with a job_submit.lua.
load ../cluster

setup_file() {
	root tee /etc/slurm/job_submit.lua >/dev/null <<-'LUA'
		function slurm_job_submit() return slurm.SUCCESS end
		function slurm_job_modify(change, job)
		  if job.name == "refused" then return slurm.ERROR end
		  return slurm.SUCCESS
		end
	LUA
	change_slurm 'echo JobSubmitPlugins=lua >>slurm.conf'
}

teardown_file() { restore_slurm; }

@test "a filter's refusal is an answer, and is not asked for again" {
	job=$(submit -J refused --mem=20M --mem-guard --retry=1 '/jobs/eat.bin 24')
	eventually "retryd why $job | grep 'was refused'" 30
	wait_for_end "$job"
	node_is_healthy
}
