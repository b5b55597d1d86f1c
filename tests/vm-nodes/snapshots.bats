#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# --retry-snapshot, on two nodes with cgroups. n2's steady clocks are a day behind n1's, and each
# has a spool folder of its own.
load ../cluster
export POLL_SECONDS=1

# It outgrows 40M once. A rescue that repeats or loses any part of it shows in the log or in stdout.
# These nodes have no kernel's record of files, so it keeps the log open for the samples to see.
GROWS='exec 4>>log; echo begun; echo begun >&4; sleep 2; /jobs/eat.bin 48 || exit; echo ended; echo ended >&4'

# job_in NAME [SBATCH_OPTION]... SCRIPT: in a folder of that name. A gate there holds CRIU up.
job_in() {
	user mkdir -p "$1"
	started "$1" -D "/home/user1/$1" -o out -e err --mem=40M --time=20 --retry-snapshot "${@:2}"
}

gated_job_in() {
	user sh -c "mkdir $1; touch $1/gate-$2"
	job_in "$1" "${@:3}"
}

id_of() { cat "$BATS_FILE_TMPDIR/$1"; }
await_gate() { job=$(id_of "$1") && eventually "test -e $1/at-gate"; }
open_gate() { user sh -c "rm $1/gate-*"; }

# Its retry waits for a day, until release.
WAITS=--retry-oom=delay=1d
await_queue() { job=$(id_of "$1") && eventually "retryd why $job --json | grep 'from its snapshot' && squeue -h -j $job -t pending -o %r | grep BeginTime"; }
release() { root scontrol update job="$job" starttime=now "$@"; }

story() { attempts "$job" '(.reason + "/" + (.hint // ""))'; }
all_evidence() { user retryd why "$job" --json | jq -r '[.attempts[].evidence[]] | join(" ")'; }
leaves_no_snapshot() { eventually "! ls -d $1/.retryd-snapshot-*" 100; }

ends_as_a_clean_run() {
	same "$(files_of "$1" "$1/log" "$1/out")" "begun ended | begun ended |"
	job=$(id_of "$1")
	same "$(slurm_state "$job")" COMPLETED
	leaves_no_snapshot "$1"
}

kill_agent() { ON=n2 root pkill -KILL -o -f "retryd-agent job $job\$"; }

prepare_node() {
	root sh -c 'cat >/usr/local/sbin/criu; chmod +x /usr/local/sbin/criu' <<-'SCRIPT'
		#!/bin/sh
		[ "$1" != restore ] || [ ! -e ../gate-restore ] || touch ../at-gate
		while [ "$1" = restore ] && [ -e ../gate-restore ]; do sleep 1; done
		/usr/sbin/criu "$@" || exit
		[ "$1" != dump ] || [ ! -e ../gate-dump ] || touch ../at-gate
		while [ "$1" = dump ] && [ -e ../gate-dump ]; do sleep 1; done
	SCRIPT
	root sh -c 'sed -i "s|^SlurmdSpoolDir=.*|&/$0|" /etc/slurm/slurm.conf; mkdir /var/lib/slurm/slurmd/$0
		mkdir /small; mount -t tmpfs -o size=8M small /small' "$ON"
	service stop slurmd
	root unshare --time --monotonic "$1" --boottime "$1" --fork /testbed/service start slurmd
}

setup_file() {
	on_all_hosts set_site snapshots=on
	ON=n1 prepare_node 86400
	ON=n2 prepare_node 0
	root /testbed/wait-ready 2
	root scontrol create partition=short nodes=ALL maxtime=1
	job_in slices -p short --time=1 'for i in {1..50}; do echo "step $i/50" | tee -a log; sleep 1; done; exit 3'
	job_in moves -x n2 "$WAITS" 'trap "echo warned" USR1; tmp=$(mktemp -d); sleep 25 &
		'"$GROWS"'; wait; test -d "$tmp" || exit; grep ^Cap[PE] /proc/$$/status >capabilities
		touch ready; until test -e go; do sleep 1; done'
	job_in twice --mem=20M "$GROWS"
	job_in queued "$WAITS" "$GROWS"
	job_in changed "$WAITS" "test -e input || echo 1 >input; exec 3<input; $GROWS"
	job_in local-file -x n2 "$WAITS" --export=ALL,TMPDIR=/small 'echo 1 >"$(mktemp)"; '"$GROWS"
	job_in unanswered "$WAITS" "$GROWS"
	job_in denied "$WAITS" "exec 3>>theirs; $GROWS"
}

@test "check says that the node can do it" {
	ON=n2 run root retryd check
	contains "$output" "snapshots=on: CRIU has saved a process"
}

@test "a job goes on on another node, whose clocks are behind, as its owner and with no capability" {
	await_queue moves
	same "$(user sh -c 'stat -c %U:%a moves/.retryd-snapshot-*/* | sort -u')" user1:600
	release excnodelist=n1
	eventually 'test -e moves/ready'
	user scancel --batch --signal=USR1 "$job"
	eventually 'grep warned moves/out'
	user touch moves/go
	same "$(files_of moves moves/{log,out,capabilities})" \
		"begun ended | begun ended warned | CapPrm: 0000000000000000 CapEff: 0000000000000000 |"
	same "$(attempts "$job" '[.reason, .nodes, .mem_mb]')" '["OOM","n1",40] ["OK","n2",80]'
	leaves_no_snapshot moves
}

@test "a job that outgrows its memory twice does its work once" {
	ends_as_a_clean_run twice
	same "$(attempts "$job" '[.reason, .mem_mb]')" '["OOM",20] ["OOM",40] ["OK",80]'
}

@test "at the partition's longest limit it goes on in slices, and Slurm gets its exit code" {
	job=$(id_of slices)
	wait_for_end "$job" 400
	same "$(user cat slices/log)" "$(printf 'step %s/50\n' {1..50})"
	user cmp slices/log slices/out
	[[ $(story) =~ ^(TIMEOUT/resumed )+ERROR/$ ]] || fail "$(story)"
	contains "$(user scontrol show job "$job")" ExitCode=3:0
	leaves_no_snapshot slices
}

@test "a job that is cancelled in the queue leaves no snapshot" {
	await_queue queued
	user scancel "$job"
	leaves_no_snapshot queued
}

@test "a file that has changed, or that another node lacks, has it run again from a clean start" {
	await_queue changed
	user sh -c 'echo 2 >changed/input'
	release
	await_queue local-file
	release excnodelist=n1
	ends_as_a_clean_run changed
	same "$(story)" "OOM/ ERROR/not-restored OK/"
	contains "$(user cat changed/err)" "could not be restored: /home/user1/changed/input has changed"
	ends_as_a_clean_run local-file
	[[ $(all_evidence) =~ /small/tmp\..*\ is\ not\ there ]]
}

@test "a restore opens no file that its owner cannot" {
	await_queue denied
	root chown root: /home/user1/denied/theirs
	release
	wait_for_end "$job"
	contains "$(story)" "OOM/ ERROR/not-restored"
	contains "$(all_evidence)" "Permission denied"
}

@test "what cannot be saved whole runs again from a clean start, and is told why" {
	job_in srun "srun sleep 600 & sleep 3; $GROWS; kill %1"
	job_in socket "exec 3<>/dev/udp/127.0.0.1/9; $GROWS"
	job_in lock "exec 3<.; flock 3; $GROWS"
	job_in orphan "(sleep 600 &); $GROWS"
	job_in full --retry-snapshot=/small/%u "$GROWS"
	for case in 'srun:running srun' 'socket:a network socket' 'lock:holds a lock' 'orphan:sleep has left the script' 'full:its disk has'; do
		ends_as_a_clean_run "${case%:*}"
		contains "$(user grep 'No snapshot was taken' "${case%:*}/err")" "${case#*:}"
	done
}

@test "a cancel holds during a dump, and during a restore" {
	for stage in dump restore; do gated_job_in "cancel-$stage" "$stage" "$GROWS"; done
	for stage in dump restore; do
		await_gate "cancel-$stage"
		user scancel "$job"
		wait_for_end "$job"
		same "$(slurm_state "$job") $(reason_of "$job")" "CANCELLED CANCELLED"
		same "$(user cat "cancel-$stage/log")" begun
		leaves_no_snapshot "cancel-$stage"
	done
}

@test "a job whose agent is killed is not left stopped, and ends right or with a warning" {
	job_in kill-early -w n2 "touch at-gate; until test -e go; do sleep 1; done; $GROWS"
	for stage in dump restore; do gated_job_in "kill-$stage" "$stage" -w n2 "$GROWS"; done
	await_gate kill-early
	kill_agent
	user touch kill-early/go
	for stage in dump restore; do
		await_gate "kill-$stage"
		kill_agent
		open_gate "kill-$stage"
	done
	ends_as_a_clean_run kill-restore
	# With the agent went what it had seen of the log.
	for stage in early dump; do
		same "$(files_of "kill-$stage" "kill-$stage/out")" "begun ended |"
		job=$(id_of "kill-$stage")
		same "$(story)" "OOM/ OK/leftovers"
		leaves_no_snapshot "kill-$stage"
	done
}

@test "with no agent to restore it, a saved job fails rather than start over on its old files" {
	local agent=/usr/libexec/retryd/retryd-agent
	await_queue unanswered
	ON=n2 root mv "$agent" "$agent.away"
	release excnodelist=n1
	wait_for_end "$job"
	ON=n2 root mv "$agent.away" "$agent"
	same "$(slurm_state "$job") $(user cat unanswered/log)" "FAILED begun"
	contains "$(user cat unanswered/err)" "it is to go on from a snapshot"
}
