#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Real PyTorch under torchrun on two nodes, with five times as much work as its time limit.
load ../cluster

# train NAME loads|forgets PORT
train() {
	started "$1" -N2 --mem=2G --time=1 --retry-from="$1/" --stall-limit=25s,output \
		"PATH=$ALSO_BIND/bin:\$PATH OMP_NUM_THREADS=1
		srun sh -c 'exec torchrun --nnodes 2 --node-rank \$SLURM_NODEID --master-addr n1 --master-port $3 \
			/jobs/tools/train.py $1 $2'"
}

setup_file() {
	# The first import is slow.
	with_conda python -c 'import torch'
	train healthy loads 29500
	started evaluation -d "afterok:$(<"$BATS_FILE_TMPDIR/healthy")" 'test -e healthy/last.pt'
	train twin forgets 29501
}

@test "a twin that never loads its checkpoint is stopped" {
	wait_for_end "$(<"$BATS_FILE_TMPDIR/twin")" 400
	collect twin
	same "$(attempts "$job" .retried)" "true true false"
	contains "$output" "It starts over each time"
}

@test "it finishes unattended through a hang, and its dependent runs" {
	wait_for_end "$(<"$BATS_FILE_TMPDIR/healthy")" 900
	collect healthy
	user retryd why "$job"
	contains "$output" "step 300"
	same "$(reason_of "$job")" OK
	between "$(user retryd why "$job" --json | jq .slices)" 6 20
	contains "$output" "stalled (STALL)"
	contains "$(user retryd why "$job" --all)" "Busy were: on n2, "
	collect evaluation
	same "$(reason_of "$job")" OK
}
