#!/usr/bin/env bats
# shellcheck disable=SC2016 # the cluster expands it
# The tools that only conda-forge has. ./dev test tools installs them.
load ../cluster

setup_file() { become_polling_cluster; }
teardown_file() { on_all_hosts restore_slurm; }

history_of() { user retryd history --name "$1" --json | jq -rs "reverse | map($2 | tostring) | join(\" \")"; }

@test "Dask without us: a chunk of the worker's whole memory kills it" {
	run with_conda timeout 400 python /jobs/tools/chunked_copy.py plain
	contains "$output" "limit_mb 572"
	contains "$output" killed
}

@test "Dask: the worker's limit is the budget, and a chunk of that size is copied" {
	run -0 with_conda DASK_CONFIG=/usr/share/retryd/tools/dask.yaml timeout 400 python /jobs/tools/chunked_copy.py retryd
	contains "$output" "limit_mb 4146"
	contains "$output" "copied 8000000000"
}

rechunk() { with_conda DASK_CONFIG=/usr/share/retryd/tools/dask.yaml timeout 400 python /jobs/tools/rechunk.py "$1"; }

@test "story D: rechunker runs out with the whole budget, and the cancelled worker is OOM and sizes the next" {
	run ! rechunk budget
	contains "$output" MemoryError
	eventually 'queue=$(squeue -h) && test -z "$queue"'
	contains "$(evidence_of rechunk-budget)" "The job was then cancelled."
	same "$(history_of rechunk-budget '[.reason, .retried]' | tr ' ' '\n' | sort -u)" '["OOM",false]'
	between "$(user retryd suggest --name rechunk-budget --json | jq .mem_mb)" 700 2000
}

@test "story D: rechunker finishes with the recipe's max_mem, and its worker is no failure" {
	run -0 rechunk retryd
	contains "$output" "equal True"
	eventually 'retryd history --name rechunk-retryd --json | grep reason'
	same "$(history_of rechunk-retryd .reason)" CANCELLED
}

@test "mirai without us: the worker is killed five times, unchanged" {
	run -0 with_conda timeout 400 Rscript /jobs/tools/mirai.R plain
	contains "$output" "tries 5 result none"
	same "$(history_of worker-plain .mem_mb)" "800 800 800 800 800"
}

@test "mirai under a small guarded controller: R's own error, and one larger worker" {
	job=$(with_conda sbatch --parsable --mem=700M --mem-guard --wrap 'Rscript /jobs/tools/mirai.R retryd')
	wait_for_end "$job"
	contains "$(output_of "$job")" "tries 2 result 110"
	eventually 'queue=$(squeue -h -n worker-retryd) && test -z "$queue"'
	same "$(history_of worker-retryd '[.reason, .mem_mb]')" '["OOM",800] ["OK",1600]'
	contains "$(output_of "$(history_of worker-retryd .job | cut -d ' ' -f 1)")" "Error: cannot allocate vector of size"
}

@test "submitit raises the first attempt's error, and the recipe gives the last attempt's result" {
	run ! with_conda timeout 200 python /jobs/tools/submit_it.py plain
	contains "$output" MemoryError
	run -0 with_conda timeout 200 python /jobs/tools/submit_it.py retryd
	contains "$output" "result 1200"
}

workers_of() { user retryd history --key "$1" --json | jq -rs 'reverse | map([.reason, .mem_mb] | tostring) | join(" ")'; }

@test "targets and crew with the guard alone: the target fails" {
	run ! with_conda timeout 400 Rscript /jobs/tools/targets.R plain
	contains "$output" "cannot allocate vector"
}

@test "targets and crew: the next worker comes back larger, and none outlives the pipeline" {
	run -0 with_conda timeout 400 Rscript /jobs/tools/targets.R retryd
	contains "$output" "result 111"
	eventually 'queue=$(squeue -h) && test -z "$queue"'
	[[ $(workers_of crew/pipeline) =~ ^(\[\"OOM\",800\]\ ){1,2}\[\"OK\",1600\]$ ]] || fail "$(workers_of crew/pipeline)"
}

@test "under mode=off and mode=observe, each recipe gives the result of a site without us" {
	on_all_hosts restore_slurm
	for mode in off observe; do
		on_all_hosts set_site "mode=$mode"
		user rm -rf pipeline-retryd
		run -0 with_conda DASK_CONFIG=/usr/share/retryd/tools/dask.yaml timeout 200 python /jobs/tools/chunked_copy.py retryd
		contains "$output" $'limit_mb 4146\ncopied 8000000000'
		run -0 with_conda timeout 200 python /jobs/tools/submit_it.py retryd
		contains "$output" "result 1200"
		run -0 with_conda timeout 200 Rscript /jobs/tools/mirai.R retryd
		contains "$output" "tries 1 result 110"
		run -0 with_conda timeout 200 Rscript /jobs/tools/targets.R retryd
		contains "$output" "result 111"
		run -0 user Rscript /jobs/tools/batchtools.R /usr/share/retryd/tools/batchtools.tmpl "$mode"
		contains "$output" "result 40"
		user sh -c "mkdir snake-$mode; cd snake-$mode; cp /jobs/tools/Snakefile .
			timeout 200 snakemake --profile /usr/share/retryd/tools/snakemake hungry && test -e hungry.done" </dev/null
	done
}
