#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What a rerun does to a job's files, where only samples and the working folder show what it did.
load ../cluster
load ../reruns

setup_file() {
	be_alone
	STALL=$(user mktemp -d -p /home/user1)
	export STALL
	started stall -D "$STALL" --stall-limit=5s --retry \
		'[ -s f ] || { echo 1; ((RETRYD_ATTEMPT > 1)) || sleep 600; echo 2; } >f'
	rerun oom own '^(6[0-6]-|finished|yields)'
	set_site retry=1
	rerun oom default '^(60-skip|61-lock|62-append|62-loop|63-copy|65-sed|66-submit)$'
	reset_site
}

teardown_file() { reset_site; }

# in_folder SETUP [SBATCH_OPTION]... SCRIPT: submits it in a new folder, and sets $folder and $job.
in_folder() {
	folder=$(user mktemp -d -p /home/user1)
	user sh -c "cd $folder; $1"
	job=$(submit -D "$folder" "${@:2}")
}

there() { user sh -c "cd $folder; $1" | xargs; }

HOG='{ echo 1; sleep 2; /jobs/eat.bin 24 || exit; echo 2; }'

@test "a file that was open when the job died is set aside, so that the retry does not skip it" {
	outcome '2 OK - same' oom-own 60-skip 60-make 60-stale 60-pipe 64-x
	same "$(inside oom-own 60-skip 'xargs <f.attempt1')" '1 2 3 4 5'
	contains "$(inside oom-own 60-skip 'cat slurm-*')" 'retryd: Set aside before the next attempt, as NAME.attempt1: f.'
	same "$(names_in "$(job_of oom-own 60-skip)" set_aside)" '[f] []'
}

@test "so is one that was open when the job was stopped" {
	wait_for_end "$(<"$BATS_FILE_TMPDIR/stall")"
	same "$(user cat "$STALL/f" "$STALL/f.attempt1" | xargs)" '1 2 1'
}

@test "an append is cut back, and the rest is kept beside it" {
	outcome '2 OK - same' oom-own 62-append 62-append-new 62-header 62-tee
	same "$(inside oom-own 62-append 'xargs <out.tsv.attempt1')" '1 2 3 4 5'
}

@test "a folder that the attempt made goes, if nothing in it stays" {
	outcome '2 OK - same' oom-own 64-mkdir 61-lock-folder
	same "$(inside oom-own 64-mkdir 'xargs <results.attempt1/f.attempt1')" '1 2 3 4 5'
}

@test "a finished stage is still skipped" {
	outcome '2 OK - same' oom-own finished
	same "$(inside oom-own finished 'grep -c making slurm-*')" 1
}

@test "no script whose files differ ends as a plain OK, or has the program blamed" {
	same "$(grep -c ' 2 ' "$BATS_FILE_TMPDIR/oom-own")" "$(wc -l <"$BATS_FILE_TMPDIR/oom-own")"
	prints_nothing awk '$6 != "same" && $5 != "leftovers"' "$BATS_FILE_TMPDIR/oom-own"
	outcome '2 OK leftovers differs' oom-own 63-copy 63-mkdir-cd 65-sed 65-sqlite 66-submit
}

@test "with its own --retry a job runs again, and is told what could not be undone" {
	same "$(names_in "$(job_of oom-own 65-sed)" left_changed)" '[input] []'
	output=$(inside oom-own 65-sed 'cat slurm-*')
	contains "$output" 'Changed while it ran, and not undone: input.'
	contains "$output" 'succeeded, but perhaps with wrong results'
}

@test "a retry that fails on a leftover is told which" {
	outcome '2 ERROR leftovers differs' oom-own 64-gzip 64-mkdir-finished 65-gunzip
	contains "$(evidence_of "$(job_of oom-own 65-gunzip)")" 'an earlier attempt had left: input.gz.'
}

@test "the site's default reruns only what will give a clean run's results" {
	outcome '2 OK - same' oom-default 60-skip 62-append
	outcome '1 OOM refused-allocation differs' oom-default 63-copy 65-sed 66-submit
	# A sample may happen to see even a file that is open for a moment, and it can then be undone.
	prints_nothing awk '$3 > 1 && $6 != "same"' "$BATS_FILE_TMPDIR/oom-default"
	job=$(job_of oom-default 65-sed)
	same "$(slurm_state "$job") $(inside oom-default 65-sed 'ls' | xargs)" "FAILED f input slurm-$job.out"
	output=$(inside oom-default 65-sed 'cat slurm-*')
	contains "$output" 'Changed while it ran: f, input.'
	contains "$output" "type: retryd retry $job"
	contains "$(inside oom-default 66-submit 'cat slurm-*')" 'It had submitted other jobs'
}

@test "another user is not shown the names" {
	job=$(job_of oom-own 65-sed)
	root tee -a /etc/retryd/retryd.conf <<<'open-history = yes'
	service restart retryd
	eventually 'retryd history'
	output=$(AS=user2 user retryd why "$job" --json)
	reset_site
	service restart retryd
	contains "$output" 'not undone: (withheld)'
	output_lacks input
}

@test "100 tasks that append to one file, a tenth of them retried, lose no line" {
	check_shared_append 100
}

@test "what is not the job's is not touched, nor anything with keep-files or a checkpoint" {
	local -A folders jobs
	in_folder '' --mem=20M --mem-guard --retry-oom=keep-files "$HOG >>f"
	folders[kept]=$folder jobs[kept]=$job
	in_folder '' --mem=20M --mem-guard --retry-from=state "echo \$RETRYD_ATTEMPT >state; $HOG >>f"
	folders[saved]=$folder jobs[saved]=$job
	in_folder 'echo 0 >f' --mem=20M --mem-guard --retry "{ echo 1; until [ -e notes ]; do sleep 0.2; done; $HOG; } >>f"
	user timeout 200 sh -c "cd $folder; until grep -q 1 f; do sleep 0.1; done; echo mine >>f; sleep 2; echo mine >notes"
	wait_for_end "$job,${jobs[kept]},${jobs[saved]}"
	same "$(there 'cat f notes')" '0 1 mine 1 1 1 2 mine'
	for name in kept saved; do
		same "$(folder=${folders[$name]} there 'cat f*') $(attempts "${jobs[$name]}" .hint)" '1 1 2 refused-allocation null'
	done
}

@test "a file that a neighbour in the same folder is writing is neither touched nor warned of" {
	in_folder '' '{ until [ -e ../over-$SLURM_JOB_ID ]; do echo 1; sleep 0.2; done; } >theirs'
	neighbour=$job
	job=$(submit -D "$folder" --mem=20M --mem-guard --retry "$HOG >f")
	wait_for_end "$job"
	user touch "over-$neighbour"
	wait_for_end "$neighbour"
	same "$(attempts "$job" .hint) $(names_in "$job" set_aside)" 'refused-allocation null [f] []'
}

@test "a name that is not text is set aside too" {
	in_folder '' --mem=20M --mem-guard --retry "name=\$'a\\n\\xff\\e[1m'; [ -s \"\$name\" ] || $HOG >\"\$name\""
	wait_for_end "$job"
	same "$(there 'cat a*m a*.attempt1')" '1 2 1'
	lacks $'\e' user retryd why "$job"
}

@test "a retry that is too cheap to have done the work is no plain OK, and sizes nothing" {
	in_folder '' -J cheap --mem=100M --mem-guard --retry '((RETRYD_ATTEMPT > 1)) || /jobs/eat.bin 130'
	wait_for_end "$job"
	check_attempt "$job" '.reason == "OK" and .hint == "leftovers"'
	contains "$(evidence_of "$job")" 'where an earlier attempt ran out of 90M'
	run user retryd suggest --name cheap --json
	same "$(jq -r '"\(.runs) \(.lower_bounds)"' <<<"$output")" '1 1'
}

@test "--yields fails a job that exits 0 without its result, and holds back its dependents" {
	local -A jobs
	in_folder 'echo old >stale; mkdir folder; echo old >folder/a; echo new >input; touch -d 2001-01-01 input' true
	jobs[missing]=$(submit -D "$folder" --yields=made --yields='not made' 'echo 1 >made')
	after=$(submit -d "afterok:${jobs[missing]}" true)
	jobs[empty]=$(submit -D "$folder" --yields=empty.%j 'touch empty.$SLURM_JOB_ID')
	jobs['older than the job']=$(submit -D "$folder" --yields=stale true)
	jobs[older]=$(submit -D "$folder" --yields=folder/ true)
	good=$(submit -D "$folder" --array=1-3 --yields=out/%a '((SLURM_ARRAY_TASK_ID == 2)) || { mkdir -p out; cp -p input out/$SLURM_ARRAY_TASK_ID; }')
	for lack in "${!jobs[@]}"; do
		wait_for_end "${jobs[$lack]}"
		check_attempt "${jobs[$lack]}" '.reason == "ERROR" and .hint == "missing-result"'
		contains "$(evidence_of "${jobs[$lack]}")" "which --yields names, is $lack"
		same "$(slurm_state "${jobs[$lack]}")" FAILED
	done
	contains "$(there "cat slurm-${jobs[missing]}.out")" 'not made, which --yields names, is missing'
	eventually "squeue -h -j $after -o %r | grep DependencyNeverSatisfied"
	user scancel "$after"
	wait_for_end "$good"
	same "$(user retryd why "$good" --json | jq -r .reason | xargs)" 'OK ERROR OK'
}

@test "what a failed attempt wrote at the path of --yields is set aside, though no sample saw it" {
	outcome '2 OK - same' oom-own yields
}

@test "--yields is refused where it could not be checked" {
	run -255 user srun --yields=a true
	contains "$output" 'Give it to sbatch'
	run ! user sbatch --yields='out/*.csv' --wrap true
	contains "$output" 'nothing expands'
}
