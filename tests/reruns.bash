# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What the tests of reruns share, with the kernel's help and without.

# Another job in the home folder, even one that ended a second ago, could have written to any file.
be_alone() {
	user scancel --user=user1
	eventually 'queue=$(squeue -h -u user1) && test -z "$queue"'
	sleep 2
}

# rerun TROUBLE own|default REGEX: runs those of /jobs/reruns/scripts.txt, for outcome and folder_of.
rerun() { user /jobs/reruns/run "$@" >"$BATS_FILE_TMPDIR/$1-$2"; }

# outcome 'ATTEMPTS REASON HINT same|differs' RUN NAME...
outcome() {
	local name
	for name in "${@:3}"; do
		same "$name: $(awk -v name="$name" '$1 == name { print $3, $4, $5, $6 }' "$BATS_FILE_TMPDIR/$2")" "$name: $1" || return
	done
}

job_of() { awk -v name="$2" '$1 == name { print $2 }' "$BATS_FILE_TMPDIR/$1"; }

# inside RUN NAME SHELL_TEXT
inside() { user sh -c "cd reruns-$1.*/$2 && $3"; }

names_in() { attempts "$1" ".$2 | map(sub(\".*/\"; \"\")) | join(\",\") | \"[\\(.)]\""; }

# One in ten of so many tasks that append to one file is retried.
check_shared_append() {
	local folder
	folder=$(user mktemp -d -p /home/user1)
	job=$(submit -D "$folder" --array="1-$1" --mem=20M --mem-guard --retry '{ echo "began $SLURM_ARRAY_TASK_ID"; sleep 1
		((SLURM_ARRAY_TASK_ID % 10)) || /jobs/eat.bin 24 || exit; echo "ended $SLURM_ARRAY_TASK_ID"; } >>all.tsv')
	wait_for_end "$job" 400
	same "$(user sort -u "$folder/all.tsv" | wc -l)" $((2 * $1))
	same "$(names_in "${job}_10" left_changed)" '[all.tsv] []'
}
