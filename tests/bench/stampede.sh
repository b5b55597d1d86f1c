# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# 120 real jobs start together, and load from tests/jobs/file_server.py, which states its model.

export POLL_SECONDS=1

tell_server() { echo "exec 3<>/dev/tcp/login/7001; echo $1 >&3; cat <&3"; }
random_sleep() { echo "sleep \$(($1 + RANDOM * ($2 - $1) / 32768))e-3"; }

# stampede SBATCH_OPTION FIRST_LINE: prints the peak, and the seconds from release until all are ready.
stampede() {
	local job began peak last
	job=$(submit --hold --array=1-120 --mem=10M -o /dev/null "$1" "$2; $(tell_server load)")
	began=$(user sh -c "date +%s.%N; scontrol release $job")
	wait_for_end "$job" 600
	user retryd why "$job" | sed -n 's/.*add --start-rate=/--start-rate=/p' | user tee -a advised >/dev/null
	read -r peak last < <(user bash -c "$(tell_server stats)")
	awk "BEGIN { printf \"%d %.1f\\n\", $peak, $last - $began }"
}

median_and_range() { cut -d ' ' -f "$1" | sort -n | awk '{ v[NR] = $1 } END { printf "%s (%s to %s)", v[int((NR + 1) / 2)], v[1], v[NR] }'; }

# row RUNS LABEL SBATCH_OPTION FIRST_LINE
row() {
	local results
	results=$(for _ in $(seq "$1"); do stampede "$3" "$4" </dev/null; done)
	echo "| $2 | $1 | $(median_and_range 1 <<<"$results") | $(median_and_range 2 <<<"$results") |"
}

cluster_up --nodes 2
# Else the scheduler starts 100 of them, and the rest seconds later.
ON=hub root sed -i 's/^SchedulerParameters=/&default_queue_depth=500,/' /etc/slurm/slurm.conf
ON=hub service restart slurmctld
root /testbed/wait-ready 2
user setsid -f python3 /jobs/file_server.py </dev/null >/dev/null 2>&1
eventually 'ss -Hltn sport = 7001 | grep .'
printf '%s\n' '| Method | Runs | Peak concurrency | Seconds until all are ready |' '|---|---|---|---|'
row 1 'No delay' --start-jitter=off :
row 3 'Random `sleep`, 1 to 10 s' --start-jitter=off "$(random_sleep 1000 10000)"
row 3 '`--start-jitter=1s-10s`' --start-jitter=1s-10s :
row 3 'Random `sleep`, 0 to 7 s' --start-jitter=off "$(random_sleep 0 7000)"
row 3 '`--start-jitter=7s`' --start-jitter=7s :
row 3 '`--start-rate=19/s`' --start-rate=19/s :
advised=$(user head -n 1 advised)
row 3 "\`$advised\`, as \`why\` advised after the run with no delay" "$advised" :
