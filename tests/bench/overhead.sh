# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What the product costs: two clusters side by side, one with nothing of ours.
# Name some of launch, batch, floor, work, requests, node and questions to run only those.

export POLL_SECONDS=0.1

with() { RETRYD_CLUSTER=bench-overhead "$@"; }
without() { RETRYD_CLUSTER=bench-overhead-bare "$@"; }
median() { sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }
ratio() { awk "BEGIN { printf \"%.3f\", $1 / $2 }"; }
row() { printf '| %s | %s |\n' "$1" "$2"; }

# sum_up LABEL UNIT: reads a line of "ours theirs" for each round, and gives the median of their ratios.
sum_up() {
	local results
	results=$(awk '{ printf "%s %s %.3f\n", $1, $2, $1 / $2 }')
	column() { cut -d ' ' -f "$1" <<<"$results"; }
	quartiles() { sort -g | awk '{ v[NR] = $1 } END { print v[int(NR / 4) + 1], "to", v[NR - int(NR / 4)] }'; }
	row "$1" "$(column 3 | median) ($(column 3 | quartiles)); $(column 1 | median) against $(column 2 | median) $2"
}

# in_turn ROUNDS COMMAND...: each side goes first in every other round.
in_turn() {
	local round ours theirs
	for ((round = 0; round < $1; round++)); do
		((round % 2)) || ours=$(with "${@:2}" </dev/null)
		theirs=$(without "${@:2}" </dev/null)
		((round % 2 == 0)) || ours=$(with "${@:2}" </dev/null)
		echo "$ours $theirs"
	done
}

# at_once ROUNDS COMMAND...
at_once() {
	local round
	for ((round = 0; round < $1; round++)); do
		paste -d ' ' <(with "${@:2}" </dev/null) <(without "${@:2}" </dev/null)
	done
}

batch_seconds() {
	user bash -c "began=\$EPOCHREALTIME; for _ in {1..500}; do sbatch -Q -o /dev/null --wrap '$1'; done
		until test -z \"\$(squeue -h)\"; do sleep 0.1; done; awk \"BEGIN { print \$EPOCHREALTIME - \$began }\""
}

# Both jobs share one CPU, so that a change in the machine's speed hits both alike.
work_ms() {
	local options=()
	! user test -e /usr/bin/retryd || options=(--mem-guard)
	user srun -Q --mem=1G "${options[@]}" python3 /jobs/cost.py taskset -c 0 "$@"
}

cpu_ms() { root sh -c 'for pid; do cat /proc/$pid/task/*/schedstat; done' - "$@" | awk '{ ns += $1 } END { printf "%.1f", ns / 1e6 }'; }
resident_mb() { root awk '/^VmRSS/ { printf "%.1f", $2 / 1024 }' "/proc/$1/status"; }

private_mb() {
	root sh -c 'for pid; do grep ^Private /proc/$pid/smaps_rollup | xargs; done' - "$@" |
		awk '$2 + $5 > most { most = $2 + $5 } END { printf "%.2f", most / 1024 }'
}

measure_launch() {
	local rounds
	rounds=$(root salloc -Q python3 /jobs/steps.py 1000 /usr/lib/slurm/spank_retryd.so /opt/empty.so)
	reset_site
	cut -d ' ' -f 1,3 <<<"$rounds" | sum_up '`srun true` in an allocation' ms
	cut -d ' ' -f 2,3 <<<"$rounds" | sum_up 'An empty plugin: `srun true`' ms
}

measure_batch() {
	in_turn 8 batch_seconds true | sum_up '500 batch jobs of `true`' s
	in_turn 2 batch_seconds 'sleep 5' | sum_up '500 batch jobs of `sleep 5`' s
}

measure_floor() {
	root sh -c 'echo optional /opt/empty.so >/etc/slurm/plugstack.conf'
	restart_slurm
	in_turn 8 batch_seconds true | sum_up 'An empty plugin with an epilog: 500 jobs of `true`' s
	row 'An empty plugin with an epilog: requests that a job adds' "$(added_requests)"
	reset_site
	restart_slurm
}

measure_work() {
	at_once 7 work_ms awk 'BEGIN { while (i < 120000000) i++ }' | sum_up 'A CPU-bound job, guarded' 'ms of CPU'
	at_once 7 work_ms dd if=/dev/zero of=/dev/null bs=1 count=5M | sum_up 'A job of system calls, guarded' 'ms of CPU'
}

count_requests() {
	root sdiag --reset >/dev/null
	user sh -c 'rm -rf ran; mkdir ran; sbatch -Q -o /dev/null --array=1-200 --wrap "touch ran/\$SLURM_JOB_ID"'
	eventually 'test "$(ls ran | wc -l)" = 200 && ! pgrep -x slurmstepd'
	# The question has the daemon make the request that it still owes.
	user sh -c '! test -e /usr/bin/retryd || retryd history >/dev/null 2>&1'
	root sdiag | awk '/by user/ { exit } /count:/ && !/STATS_INFO|NODE_REGIS|PING/ { sub(/.*count:/, ""); sum += $1 } END { print sum }'
}

added_requests() { ratio "($(with count_requests) - $(without count_requests))" 200; }

measure_requests() {
	local side
	row 'Requests to the controller that a job adds' "$(added_requests)"
	for side in with without; do $side change_slurm 'echo Epilog=/bin/true >>slurm.conf'; done
	row 'The same, on a site that has an `Epilog` of its own' "$(added_requests)"
	for side in with without; do $side restore_slurm; done
}

# start_daemon NAME: another one, with a history of its own on this machine's disk.
start_daemon() {
	root sh -c "printf '%s\n' 'socket = /run/$1.sock' 'database = /home/$1/db' 'spool = /home/$1/spool' >/home/$1.conf
		setsid -f retryd serve --config /home/$1.conf </dev/null >/dev/null 2>&1"
	eventually "test -S /run/$1.sock"
}

fill() { root sh -c "python3 /jobs/fill.py /run/$1.sock $2 $3 </home/sample.json"; }

take_sample() {
	run_job '/jobs/eat.bin 50 2'
	# Asking makes the daemon fetch the job's final state now, so that it need not for every copy.
	reason_of "$job" >/dev/null
	root sh -c "sqlite3 /var/lib/retryd/history.db 'SELECT report FROM attempts WHERE job_id = $job' >/home/sample.json"
}

# measure_running WHEN: half a minute of the daemon and of the jobs' agents.
measure_running() {
	local daemon before agents
	daemon=$(service pid retryd)
	mapfile -t agents < <(root pgrep -x retryd-agent)
	before="$(cpu_ms "$daemon") $(cpu_ms "${agents[@]}")"
	sleep 30
	row "The daemon, with 128 jobs in their $1" "$(resident_mb "$daemon") MB, $(ratio "($(cpu_ms "$daemon") - ${before% *})" 300)% of a core"
	row 'Its watcher, which shares most of its pages' "$(resident_mb "$(root pgrep -P "$daemon" -x retryd-watcher)") MB"
	row "Their ${#agents[@]} agents together" "$(ratio "($(cpu_ms "${agents[@]}") - ${before#* })" 300)% of a core"
	row "The most that one of those has of its own" "$(private_mb "${agents[@]}") MB"
}

measure_node() {
	local daemon first second
	change_slurm 'sed -i s/CPUs=64/CPUs=128/ slurm.conf'
	job=$(submit --array=1-128 --mem=50M --mem-guard 'sleep 600')
	eventually 'test "$(pgrep -cxf "sleep 600")" = 128'
	measure_running 'first minute'
	sleep 90
	measure_running 'third minute'
	user scancel "$job"
	wait_for_end "$job"
	restore_slurm
	take_sample
	start_daemon node
	daemon=$(root pgrep -o -f '^retryd serve --config /home/node.conf')
	fill node 1000 10000
	first=$(resident_mb "$daemon")
	fill node 11000 90000
	second=$(resident_mb "$daemon")
	# The evidence against the 500 nodes grows at first, so only a third point tells a leak from it.
	fill node 101000 300000
	row 'The daemon after 10,000, 100,000 and 400,000 reports' "$first, $second and $(resident_mb "$daemon") MB"
}

# ask ARGUMENTS STORE...: median milliseconds against each.
ask() {
	local store commands=()
	for store in "${@:2}"; do commands+=("RETRYD_CONF=/home/$store.conf retryd $1"); done
	user python3 /jobs/race.py 200 "${commands[@]}"
}

measure_questions() {
	local store small large question
	take_sample
	for store in 1k 100k 1m; do start_daemon $store; done
	fill 1k 1000 1000
	fill 100k 1000 100000
	fill 1m 1000 1000000
	read -r small large < <(ask 'why 1500' 1k 1m)
	row '`why`, with 1,000,000 attempts against 1,000' "$(ratio "$large" "$small"); $large against $small ms"
	for question in 'history' 'history --name rule500 --limit 50' 'history --reason ERROR' 'history --node n0' 'suggest --name rule500'; do
		read -r small large < <(ask "$question" 100k 1m)
		row "\`$question\`, with 1,000,000 against 100,000" "$(ratio "$large" "$small"); $large against $small ms"
	done

	root /testbed/start-accounting >/dev/null
	restart_slurm
	run_job true
	eventually "sacct -j $job | grep COMPLETED"
	read -r small large < <(user python3 /jobs/race.py 200 'RETRYD_CONF=/home/1m.conf retryd why 1500' "sacct -j $job")
	row '`sacct -j` on a nearly empty database, against `why` with 1,000,000' "$(ratio "$large" "$small"); $large against $small ms"

	read -r small < <(user python3 /jobs/race.py 100 "retryd why $job")
	crowd flood
	read -r large < <(user python3 /jobs/race.py 100 "retryd why $job")
	calm_down
	row '`why` while another user floods the daemon, against calm' "$(ratio "$large" "$small"); $large against $small ms"
}

trap 'with cluster_down; without cluster_down' EXIT
with cluster_up
without cluster_up --bare
root cc -shared -fPIC -o /opt/empty.so /jobs/empty_plugin.c
(($#)) || set -- launch batch floor work requests node questions
printf '%s\n' '| What | Measured |' '|---|---|'
for part; do "measure_$part"; done
