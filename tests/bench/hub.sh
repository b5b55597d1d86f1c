# shellcheck shell=bash
# shellcheck disable=SC2016 # awk has its own variables
# 2,000 simulated nodes against the real hub, whose database is on this machine's disk.

export ON=hub

swarm() { root sh -c "ulimit -n 20000; /jobs/swarm.bin $* </home/sample.json"; }
peak_mb() { root awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$1/status"; }

cluster_up --nodes 2
say "Running a real job, whose report the nodes will copy"
run_job '/jobs/eat.bin 50 15'
root sh -c "sqlite3 /var/lib/retryd/history.db 'SELECT report FROM attempts' >/home/sample.json
	echo 'database = /home/hub/history.db' >>/etc/retryd/retryd.conf"
service restart retryd
start_hub

say "Steady: each node sends 15 reports, one to a message"
swarm 2000 15 no 1000000
say "Recovery: the hub is killed, and all nodes come back at once with 50 reports each"
hub_mb=$(peak_mb "$(service pid retryd)")
root kill -KILL "$(service pid retryd)"
service restart retryd
start_hub
swarm 2000 50 yes 2000000

hub_pid=$(service pid retryd)
memory="\"hub_mb\":[$hub_mb,$(peak_mb "$hub_pid")],\"watcher_mb\":$(peak_mb "$(root pgrep -P "$hub_pid" -x retryd-watcher)"),\"munge_helper_mb\":$(peak_mb "$(root pgrep -P "$hub_pid" -x retryd-munge)"),\"munged_mb\":$(peak_mb "$(service pid munge)")"
root kill -KILL "$hub_pid"
echo "{$memory,\"attempts_after_kill_9\":$(root sqlite3 /home/hub/history.db 'SELECT count(*) FROM attempts')}"
