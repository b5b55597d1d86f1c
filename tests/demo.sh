# shellcheck shell=bash
# ./dev demo: six kinds of job on a throwaway cluster, and what retryd says of each.

# Shows a command as if typed, then runs it as a user.
typed() {
	printf '\n$ %s\n' "$*"
	cluster_run -- bash -c "$*" </dev/null
}

await() { cluster_run -- sh -c "while squeue -h -j $1 | grep -q .; do sleep 0.5; done" </dev/null; }

demo() {
	export RETRYD_CLUSTER=demo
	trap cluster_down EXIT
	cluster_up
	cluster_run --user root -- sed -i '/^optional/s/$/ max-extend=100%/' /etc/slurm/plugstack.conf </dev/null

	say "Submitting the jobs"
	typed "sbatch -J slow --time=1 --wrap 'while :; do :; done'"
	typed "sbatch -J hungry --mem=400M --mem-guard --wrap 'Rscript -e \"x <- lapply(1:99, function(i) numeric(2e6))\"'"
	typed "sbatch -J herd --array=1-8 --start-jitter=8s --wrap 'echo \"task \$SLURM_ARRAY_TASK_ID waited \$RETRYD_JITTER_MS ms\"'"
	typed "sbatch -J rescued --mem=100M --mem-guard --retry --wrap '/jobs/eat.bin 300 && echo done'"
	typed "sbatch -J longer --time=1 --retry --wrap 'for i in \$(seq 72); do echo Epoch \$i/72; sleep 1; done'"
	local rescued longer
	longer=$(cluster_run -- squeue -h -t all -n longer -o %i </dev/null)
	rescued=$(cluster_run -- squeue -h -t all -n rescued -o %i </dev/null)

	say "A job that outgrows its memory"
	await 2
	typed cat slurm-2.out
	typed retryd why 2

	say "An array whose starts are spread over 8 s"
	await 3
	typed 'sort -n -k4 slurm-3_*.out'
	typed retryd why 3

	say "A job that --retry rescues"
	await "$rescued"
	typed cat "slurm-$rescued.out"
	typed retryd why "$rescued"

	say "A job that runs out of time (Slurm's shortest limit is a minute)"
	await 1
	typed retryd why 1

	say "One that is nearly done at its limit, on a site with max-extend=100%"
	await "$longer"
	typed retryd why "$longer"
	typed retryd history

	say "The morning after: 60 samples of very different sizes, three of them corrupt"
	cluster_run -- python3 /jobs/samples.py make </dev/null
	typed "sbatch -J align --array=1-60 --mem=300M --time=1:00:00 --mem-guard --retry --wrap 'python3 /jobs/samples.py samples/\$SLURM_ARRAY_TASK_ID.gz'"
	local samples
	samples=$(cluster_run -- squeue -h -n align -o %F </dev/null | head -n 1)
	await "$samples"
	typed retryd why "$samples"
}
