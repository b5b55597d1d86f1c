#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

REFUSED='x: Cannot allocate memory'

@test "only this attempt's output is read" {
	user sh -c "echo '$REFUSED' >appended.out"
	job=$(submit --mem-guard -o appended.out --open-mode=append 'exit 1')
	wait_for_end "$job"
	same "$(reason_of "$job")" ERROR
}

@test "only a bounded tail is read, and binary output does not hide it" {
	run_job --mem-guard "echo '$REFUSED'; head -c 1M /dev/zero; exit 1"
	same "$(reason_of "$job")" ERROR
	run_job --mem-guard "head -c 1M /dev/zero; echo; echo '$REFUSED'; exit 1"
	same "$(reason_of "$job")" OOM
}

@test "an output file that is swapped for a link, another file or a FIFO is not read" {
	# The owner can read it, so only the check of the file's identity keeps it out.
	user sh -c "echo '$REFUSED' >other.txt"
	for swap in 'ln -s other.txt' 'cp other.txt' mkfifo; do
		job=$(submit --mem-guard "mv slurm-\$SLURM_JOB_ID.out kept; $swap slurm-\$SLURM_JOB_ID.out; exit 1")
		wait_for_end "$job"
		same "$(reason_of "$job")" ERROR
	done
	run_job --mem-guard 'cat other.txt; exit 1'
	same "$(reason_of "$job")" OOM
}

@test "output is read as the job's owner" {
	job=$(submit --mem-guard "echo '$REFUSED'; chmod 0 slurm-\$SLURM_JOB_ID.out; exit 1")
	wait_for_end "$job"
	same "$(reason_of "$job")" ERROR
}

@test "a bare srun is told why it failed" {
	run ! user srun -Q -J quiet --stall-limit=5s sleep 600
	contains "$output" "stalled (STALL)"
}
