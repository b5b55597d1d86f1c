# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# How many attempts an array of 300 takes when all of its tasks run out of memory.

export POLL_SECONDS=1

# row TITLE MIB_NEEDED
row() {
	local job began=$SECONDS
	job=$(submit --array=1-300 --mem=20M --mem-guard --retry -o /dev/null -e %j.err "/jobs/eat.bin $2")
	wait_for_end "$job" 1200
	user retryd why "$job" >&2
	user retryd why "$job" --json | jq -rs --arg title "$1" --arg seconds $((SECONDS - began)) \
		'"| \($title) | \(map(.attempts | length) | add / 3 | round / 100) | \(map(select(.reason == "OK")) | length) | \($seconds) |"'
}

cluster_up --nodes 2 --slurm 24.11
printf '%s\n' '| The tasks need | Attempts a task | Succeeded | Seconds |' '|---|---|---|---|'
row 'More than any retry gives' 1000 </dev/null
row 'What the first retry gives' 28 </dev/null
