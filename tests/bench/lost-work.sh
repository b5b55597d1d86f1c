# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What more time in place and a snapshot save, for programs that have no checkpoints.

export POLL_SECONDS=1
declare -A PROGRAMS=([R]='Rscript /jobs/lost-work/fit.R' [NumPy]='python3 /jobs/lost-work/walk.py')
declare -A ids

# start NAME PROGRAM 'STEPS MIB' SBATCH_OPTION...
start() {
	user mkdir "$1-$2"
	ids[$1-$2]=$(submit -D "/home/user1/$1-$2" -o out -e err --mem=200M "${@:4}" "${PROGRAMS[$2]} $3")
}

# row TITLE NAME PROGRAM UNBROKEN_NAME STEPS
row() {
	local job=${ids[$2-$3]} results=differ steps
	wait_for_end "$job" 1800
	wait_for_end "${ids[$4-$3]}" 1800
	user retryd why "$job" >&2
	if user cmp -s {"$2","$4"}"-$3/results.txt"; then results=identical; fi
	steps=$(user grep -c '^step ' "$2-$3/err")
	echo "| $1 | $3 | $(attempt "$job" .attempt) | $((100 * (steps - $5) / $5))% | $results |"
}

heading() { printf '%s\n' '| The job | In | Attempts | Work done twice | Results |' '|---|---|---|---|---|'; }
start_of() { user sh -c "date +%s -d \$(squeue -h -t all -j $1 -o %S)"; }

measure_extensions() {
	local program node first=() waiter=()
	cluster_up --nodes 5 --slurm 24.11
	for node in 1 2 3 4 5; do root scontrol create partition=p$node nodes=n$node; done
	on_all_hosts set_site max-extend=100% max-extend@p5=off mode@p3=off
	for program in "${!PROGRAMS[@]}"; do
		start unbroken "$program" '72 0' -p p5
		start extended "$program" '72 0' -p p1 --time=1 --retry
		start plain "$program" '72 0' -p p5 --time=1 --retry
	done
	# n2 and n3 have a job planned behind, with us and without. n4 has a reservation.
	for node in 2 3 4; do
		start "first$node" NumPy '100 0' -p p$node --time=1 --retry
		first[node]=${ids[first$node-NumPy]}
		eventually "squeue -h -j ${first[node]} -t running | grep ."
	done
	root scontrol create reservation=next nodes=n4 users=user2 starttime=now+95 duration=2 >/dev/null
	local reserved_s=$((EPOCHSECONDS + 95))
	for node in 2 3; do waiter[node]=$(AS=user2 submit -p p$node --exclusive --time=1 true); done
	waiter[4]=$(AS=user2 submit -p p4 --exclusive --time=1 --reservation=next true)
	heading
	for program in "${!PROGRAMS[@]}"; do
		row '1.2 times its limit, `max-extend=100%`' extended "$program" unbroken 72
		row 'The same, plain `--retry`' plain "$program" unbroken 72
	done
	for node in 2 3 4; do wait_for_end "${waiter[node]}" 600; done
	wait_for_end "${first[3]}"
	local began_s
	began_s=$(user retryd why "${first[2]}" --json | jq '.attempts[0].start | fromdate' || true)
	echo "A planned job began $(($(start_of "${waiter[2]}") - began_s)) s after the job before it," \
		"and $(($(start_of "${waiter[3]}") - $(start_of "${first[3]}"))) s without us."
	echo "A reserved job began $(($(start_of "${waiter[4]}") - reserved_s)) s into its reservation."
}

measure_snapshots() {
	local program
	cluster_up --vm --nodes 2 --slurm 24.11
	on_all_hosts set_site snapshots=on
	heading
	for program in "${!PROGRAMS[@]}"; do
		start unbroken "$program" '180 0'
		start saved "$program" '180 0' --time=1 --retry-snapshot
		start plain "$program" '180 0' --time=1 --retry
		start unbroken-large "$program" '120 240' --mem=600M
		start saved-large "$program" '120 240' --mem=128M --time=30 --retry-snapshot
		start plain-large "$program" '120 240' --mem=128M --time=30 --retry
		row '3 times its limit, `--retry-snapshot`' saved "$program" unbroken 180
		row 'The same, plain `--retry`' plain "$program" unbroken 180
		row 'Outgrows its memory twice, `--retry-snapshot`' saved-large "$program" unbroken-large 120
		row 'The same, plain `--retry`' plain-large "$program" unbroken-large 120
	done
}

# Each read comes from the disk. A wrapper notes how long the restore takes.
measure_size() {
	local job saved_ms restored_ms dd_ms
	cluster_up --vm --slurm 24.11
	set_site snapshots=on
	root sh -c 'cat >/usr/local/sbin/criu; chmod +x /usr/local/sbin/criu' <<-'SCRIPT'
		#!/bin/sh
		began=$(date +%s%3N)
		/usr/sbin/criu "$@" && echo $(($(date +%s%3N) - began)) >../$1-ms
	SCRIPT
	for _ in 1 2 3; do
		job=$(submit --mem=1140M --retry-snapshot --retry-oom=delay=1d '/jobs/eat.bin 1060')
		eventually "squeue -h -j $job -o %r | grep BeginTime" 600
		root sh -c "echo 3 >/proc/sys/vm/drop_caches; scontrol update job=$job starttime=now"
		wait_for_end "$job" 600
		saved_ms=$(root sqlite3 /var/lib/retryd/history.db \
			"SELECT report ->> '\$.\"checkpoint.snapshot.took_ms\"' FROM attempts WHERE job_id = $job AND reason = 'OOM'")
		restored_ms=$(user cat restore-ms)
		dd_ms=$(root bash -c 'cd /home/user1; ms() { local began=${EPOCHREALTIME/./}; "$@"; echo $(((${EPOCHREALTIME/./} - began) / 1000)); }
			written=$(ms dd if=/dev/zero of=large bs=1M count=1024 conv=fsync status=none)
			echo 3 >/proc/sys/vm/drop_caches
			echo $((written + $(ms dd if=large of=/dev/null bs=1M status=none))); rm large')
		echo "1 GB: saved in $saved_ms ms, restored in $restored_ms ms; dd takes $dd_ms ms:" \
			"$(jq -n "($saved_ms + $restored_ms) / $dd_ms * 100 | round / 100") times"
	done
}

(($#)) || set -- extensions snapshots size
for part; do "measure_$part" </dev/null; done
