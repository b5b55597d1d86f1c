# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# Are a rescued job's files those of a clean run? tests/jobs/reruns/ has the scripts.

# compare HELP TROUBLE own|default
compare() {
	local rows
	if [[ $3 == default ]]; then set_site retry=1; else reset_site; fi
	rows=$(user /jobs/reruns/run "$2" "$3")
	awk -v title="$1 | $2 | $3" '
		$6 == "has-no-clean-run" { print "no clean run of " $1 >"/dev/stderr"; exit 1 }
		$3 == 1 { kept++; next }
		$6 == "same" { same++; alarms += $5 != "-"; next }
		{ differing = differing " " $1 }
		$5 != "leftovers" { unwarned++; next }
		$4 == "OK" { warned++; next }
		{ failed++ }
		END { printf "| %s | %d | %d (%d) | %d | %d | %d | %d |%s |\n", title, NR, same, alarms, warned, failed, unwarned, kept, differing }' <<<"$rows"
}

compare_all() {
	local trouble
	for trouble in oom timeout stall; do
		compare "$1" $trouble own
		compare "$1" $trouble default
	done
	reset_site
}

measure_samples() {
	cluster_up
	compare_all samples
}

measure_kernel() {
	cluster_up --vm
	compare_all kernel
}

# Both jobs share one CPU, so that a change in the machine's speed hits both alike.
measure_cost() {
	local script='cd "$(mktemp -d -p ~)"; until [ -e ~/go ]; do sleep 0.1; done
		TIMEFORMAT="%3U %3S"; time taskset -c 0 tar -xf ~/many.tar; rm -rf "$PWD"' with without
	cluster_is_up || cluster_up --vm
	user python3 -c 'import io, tarfile
with tarfile.open("many.tar", "w") as archive:
    for i in range(50000):
        entry = tarfile.TarInfo(f"{i // 500}/{i}")
        entry.size = 1000
        archive.addfile(entry, io.BytesIO(bytes(1000)))'
	for _ in {1..7}; do
		with=$(submit --mem=1G --retry "$script")
		without=$(submit --mem=1G "$script")
		wait_for_start "$with" && wait_for_start "$without" && user touch go
		wait_for_end "$with,$without" 900
		user rm go
		echo "$(output_of "$with") $(output_of "$without")" | awk '{ printf "%.3f\n", ($1 + $2) / ($3 + $4) }'
	done | sort -n | xargs printf '\nUnpacking 50,000 files, CPU time with --retry against without: %s to %.0s%.0s%s (median) to %.0s%.0s%s\n'
}

(($#)) || set -- samples kernel cost
printf '%s\n' '| Help | After | Retries | Scripts | Same (warned) | Differ, warned | Differ, failed | Differ, unwarned | Not rerun | Those that differ |' \
	'|---|---|---|---|---|---|---|---|---|---|'
for part; do "measure_$part"; done
