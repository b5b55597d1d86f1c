#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load gpus

setup_file() {
	add_gpus
	start_afresh
	started busy -w n2 --gres=gpu:1 --stall-limit=10s '/jobs/gpu.sh 80 4096 25'
	started stuck -w n2 --gres=gpu:1 --stall-limit=10s '/jobs/gpu.sh 0 100 100'
	started half-idle -w n3 --gres=gpu:2 '/jobs/gpu.sh 90 100 25'
	started idle -w n1 --gres=gpu:1 'sleep 25'
	started no-gpu -w n1 'sleep 5'
}

@test "work on a GPU is shown, and is progress (stand-in)" {
	collect busy
	check_attempt "$job" '.reason == "OK" and .hint == null and .gpus == 1 and .peak_gpu_mem_mb == 4096'
	between "$(attempt "$job" .gpu_percent)" 65 80
	contains "$(user retryd why "$job" --all)" "of 1 Stand-in GPU, memory peak 4G of 16G"
	no_output
	collect stuck
	same "$(reason_of "$job")" STALL
}

@test "a GPU that is held and not used is named, and counted against its user (stand-in)" {
	collect idle
	check_attempt "$job" '.reason == "OK" and .hint == "idle-gpu" and .gpu_percent == 0'
	no_output
	collect half-idle
	contains "$(evidence_of "$job")" "hardly used 1 of them"
	contains "$(root retryd report)" "idle GPU-hours"
	between "$(root retryd report --json | jq '.by_user[0].idle_gpu_hours * 3600 | floor')" 45 130
}

@test "a job with no GPU, or on a node with no library, says nothing of either" {
	collect no-gpu
	check_attempt "$job" '[.gpus, .gpu_percent, .peak_gpu_mem_mb] == [null, null, null]'
	ON=n1 root mv /usr/lib/libnvidia-ml.so.1 /tmp
	run_job -w n1 --gres=gpu:1 'sleep 2'
	ON=n1 root mv /tmp/libnvidia-ml.so.1 /usr/lib
	check_attempt "$job" '.reason == "OK" and .gpus == 1 and .gpu_percent == null'
	no_output
	ON=n1 lacks nvidia-ml root cat /var/log/slurm/slurmd.log
}

@test "the GPUs of a job's second node count too (stand-in)" {
	ON=n3 root touch /run/gpus/0.bad
	run_job -w n2,n3 --gres=gpu:1 'srun /jobs/gpu.sh 50 100 3'
	ON=n3 root rm /run/gpus/0.bad
	check_attempt "$job" '.reason == "NODE_FAIL" and .hint == "gpu-fault"'
	contains "$(evidence_of "$job")" "on n3, its GPU 0 (Stand-in GPU, PCI 0000:3b:00, GPU-stand-in-0) counted an uncorrectable"
	same "$(root retryd nodes --json | jq -r 'select(.gpu_faults > 0) | .node')" n3
}

@test "a driver that hangs holds up no job, and strands one process (stand-in)" {
	ON=n1 root touch /run/gpus/hang
	for _ in 1 2 3; do
		run_job -w n1 --gres=gpu:1 'srun true'
		check_attempt "$job" '.reason == "OK" and .elapsed_s < 15'
	done
	ON=n1 eventually 'test "$(pgrep -c retryd-agent)" = 1'
	same "$(ON=n1 root sh -c 'grep -l nvidia-ml /proc/[0-9]*/maps | wc -l')" 1
	ON=n1 root rm /run/gpus/hang
	ON=n1 eventually '! pgrep retryd-agent'
	prints_nothing root sinfo -h -R
}

@test "a GPU's fault and a collective's timeout are retried elsewhere, and a program's bug is not" {
	for name in 49 50; do
		started_apart "$name" --retry=1 --retry-{node-fail,network}=other-node,delay=0 \
			"[[ \$RETRYD_ATTEMPT == 2 ]] || exec bash /jobs/scenarios/$name-*"
	done
	started bug --retry=1 'echo "RuntimeError: CUDA error: device-side assert triggered" >&2; exit 1'
	collect 49
	same "$(attempts "$job" '[.reason, .hint]')" '["NODE_FAIL","gpu-fault"] ["OK",null]'
	same "$(attempts "$job" .nodes | xargs -n 1 | sort -u | wc -l)" 2
	collect 50
	same "$(attempts "$job" '[.reason, .hint]')" '["NETWORK","collective-timeout"] ["OK",null]'
	collect bug
	same "$(attempts "$job" .reason)" ERROR
}

@test "too little GPU memory moves a job to a larger GPU, however it asked for one" {
	user tee train.sh <<-'SCRIPT'
		#!/bin/bash
		[[ $SLURMD_NODENAME == n1 ]] || exec srun printenv SLURM_GPUS_ON_NODE
		echo "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB" >&2; exit 1
	SCRIPT
	for way in --gres=gpu:small:1 --gpus=small:1 --gpus-per-node=small:1; do
		user sbatch --parsable "$way" --retry-on=gpu-memory:gres=gpu:big:1 train.sh >"$BATS_FILE_TMPDIR/way$way"
	done
	user sbatch --parsable --gres=gpu:small:1 --retry-on=gpu-memory:gres=gpu:big:99 train.sh >"$BATS_FILE_TMPDIR/none"
	for way in --gres=gpu:small:1 --gpus=small:1 --gpus-per-node=small:1; do
		collect "way$way"
		expected='["ERROR","gpu-memory"] ["OK",null]'
		if [[ $(user sinfo -V) == *' 22.05.'* ]]; then
			contains "$output" "Slurm 22.05 cannot change the type"
			job=$(user retryd retry "$job" | grep -oP 'Submitted batch job \K\d+|^\d+$')
			wait_for_end "$job"
			expected='["OK",null]'
		fi
		same "$way $(attempts "$job" '[.reason, .hint]') $(output_of "$job" | tail -n 1)" "$way $expected 1"
	done
	collect none
	contains "$(attempts "$job" .action)" "with gpu:big:99 could run it"
}

@test "a job with --mem-per-gpu gets more memory" {
	run_job --gres=gpu:2 --mem-per-gpu=60M --mem-guard --retry=1 '/jobs/eat.bin 150 && srun printenv SLURM_MEM_PER_GPU'
	same "$(attempts "$job" '[.reason, .mem_mb]') $(tail -n 1 <<<"$output")" '["OOM",120] ["OK",240] 120'
}

# peak_with GRES_LINES: what is seen of a job that has Slurm's first GPU of n2.
peak_with() {
	ON=n2 root sh -c 'test -e /tmp/gres.conf || cp /etc/slurm/gres.conf /tmp; printf "$0" >/etc/slurm/gres.conf' "$1"
	run_job -w n2 --gres=gpu:1 'sleep 3'
	ON=n2 root cp /tmp/gres.conf /etc/slurm
	attempt "$job" .peak_gpu_mem_mb
}

@test "a job's GPU is the device that gres.conf gives it, and NVML's only under AutoDetect=nvml (stand-in)" {
	ON=n2 root sh -c 'echo 1000 >/run/gpus/0.mb; echo 1001 >/run/gpus/1.mb'
	same "$(peak_with 'Name=gpu Type=big File=/dev/nvidia[0-1]')" 1000
	same "$(peak_with '# Bob'\''s\r\nNodeName=n1 Name=gpu File=/dev/nvidia0\nname=GPU \\\n file="/dev/nvidia1"\nName=gpu File=/dev/nvidia0')" 1001
	same "$(peak_with 'AutoDetect=nvml')" 1001
	same "$(peak_with 'NodeName=n[2-3] AutoDetect=off Name=gpu File=/dev/nvidia[0-1]\nAutoDetect=nvml')" 1000
	same "$(peak_with 'Name=gpu File=/dev/dri/renderD[128-129]')" null
	ON=n2 root rm /run/gpus/{0,1}.mb
}
