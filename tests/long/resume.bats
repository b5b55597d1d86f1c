#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

# It comes 40 s into the minute. Slurm would send it from 10 s on.
WARNED=(--time=1 --signal=B:USR1@20)
hints() { attempts "$job" '.hint // .reason'; }

setup_file() {
	started saves -J saves "${WARNED[@]}" --retry=0 --retry-from='saved step-%j' \
		'exec /jobs/count.sh "saved step-$SLURM_JOB_ID" 45'
	started after-saves -d "afterok:$(<"$BATS_FILE_TMPDIR/saves")" true
	started saves-and-fails "${WARNED[@]}" --retry-from=failing 'WARNED_CODE=3 exec /jobs/count.sh failing 45'
	started finishes-unwarned --time=2 --signal=B:USR1@60 --retry-from=unwarned 'trap "echo warned" USR1; sleep 31; echo result'
	started steps --time=1 --signal=USR1@45 --retry-from=steps 'srun /jobs/count.sh steps 20'
	# Slurm's clock for a job begins up to a second before its script, so this goes by the job's end time.
	started last-second --time=1 --retry 'end=$(SLURM_TIME_FORMAT=%s squeue -h -j $SLURM_JOB_ID -o %e)
		sleep $((end * 1000 - $(date +%s%3N) - 600))e-3; echo finished'
	root scontrol create partition=lenient nodes=ALL
	# The node's copy of the partitions is from before the change.
	started over-time -p lenient --time=1 --retry 'sleep 20; touch wants-over-time; sleep 50'
	started caches -p lenient --mem=10M --retry=1 --retry-error=mem=x2 false
	started periodic -J periodic --time=1 --retry-from=periodic/ 'mkdir -p periodic; ls periodic/1 && exit
		sleep 20; touch periodic/1; sleep 600'
	started saves-on-term --time=1 --retry-from=on-term 'cat on-term && exit
		trap "sleep 3; echo 1 >on-term; exit" TERM; sleep 600 & wait'
	started slow-on-term --time=1 --retry-from=slow-on-term 'cat slow-on-term && exit
		trap "{ echo 1; sleep 4; } >slow-on-term; exit 143" TERM; sleep 600 & wait'
	started slow-then-code --retry-from=slow --retry-on=exit=85:resume 'cat slow; ((RETRYD_ATTEMPT < 4)) || exit 0
		{ echo $RETRYD_ATTEMPT; sleep 3; } >slow; exit 85'
	started cut-at-limit --time=1 --retry-from=cut 'cat cut && exit; { echo half; sleep 600; } >cut'
	started cut-by-kill --retry-from=cut-by-kill --retry-on=signal=KILL:resume 'cat cut-by-kill
		sh -c "echo $RETRYD_ATTEMPT; sleep 3; kill -KILL \$\$" >cut-by-kill'
	started stuck "${WARNED[@]}" --retry-from=stuck 'cat stuck; trap "echo 7 >stuck; exit 0" USR1; sleep 600 & wait'
	started after-stuck -d "afterok:$(<"$BATS_FILE_TMPDIR/stuck")" --kill-on-invalid-dep=yes true
	started_apart killed "${WARNED[@]}" --retry=1 '((RETRYD_ATTEMPT == 2)) || exec sleep 600'
	started unasked "${WARNED[@]}" --retry=1 'exec /jobs/count.sh unasked 200'
	started by-itself -J by-itself "${WARNED[@]}" --requeue '[ -z "$SLURM_RESTART_COUNT" ] || exit 0
		trap "scontrol requeue $SLURM_JOB_ID" USR1; sleep 600 & wait; sleep 600'
	started crashes --retry=1 --retry-error=same --retry-from=crashes \
		'((RETRYD_ATTEMPT > 3)) || echo more >>crashes; exit 1'
	started starts-over --retry-from=over/ --retry-on=exit=85:resume \
		'mkdir -p over; head -c 9000 /dev/urandom >over/new; mv over/new over/model.pt; exit 85'
	started loads --retry-from=loads/ --retry-on=exit=85:resume 'mkdir -p loads; cksum loads/model.pt
		((RETRYD_ATTEMPT < 5)) || exit 0; head -c 9000 /dev/urandom >loads/model.pt; exit 85'
	started maps --retry-from=mapped --retry-on=exit=85:resume 'test -e mapped || head -c 9000 /dev/zero >mapped
		python3 -c "import mmap, os, time; mmap.mmap(os.open(\"mapped\", os.O_RDWR), 0)[0] = $RETRYD_ATTEMPT; time.sleep(1)"
		((RETRYD_ATTEMPT == 5)) || exit 85'
	started in-sqlite --retry-from=study.db --retry-on=exit=85:resume 'python3 -c "import os, sqlite3
study = sqlite3.connect(\"study.db\", isolation_level=None)
study.executescript(\"PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS trials (n); INSERT INTO trials VALUES (1)\")
os._exit(0 if $RETRYD_ATTEMPT == 5 else 85)"'
	started rules --retry=2 --retry-error=never --retry-on=exit=3-5:mem=x2 --retry-on='signal=SigBus: same' \
		--retry-on=exit=4:never --mem=10M 'case $RETRYD_ATTEMPT in 1) exit 3 ;; 2) kill -BUS $$ ;; 3) exit 4 ;; esac'
	started_apart by-hint --retry-on=hidden-failure:same --retry=1 'sh -c "kill -SEGV \$\$"; true'
}

teardown() { on_all_hosts reset_site; }

@test "a job that ends within the OverTimeLimit that its partition has only just got runs once" {
	eventually 'test -e wants-over-time'
	root scontrol update partition=lenient overtimelimit=1
	collect over-time
	root scontrol delete partition=lenient
	same "$(hints) $(slurm_state "$job")" "OK COMPLETED"
}

@test "a job that ends in its last second runs once" {
	collect last-second
	same "$output" finished
}

@test "a bad value is refused at submission, with the right form" {
	for option in --retry-on=exit=85 --retry-on=85:resume --retry-on=exit=0:resume --retry-on=signal=USR3:same \
		--retry-on=exit=1:resume,mem=x2 --retry-from= '--retry-from=$SCRATCH/a' --retry-from=a%q \
		--stall-limit=1m,stdout --stall-limit=1m,file=; do
		run ! user sbatch "$option" --wrap true
		contains "$output" "Write it as ${option%%=*}="
	done
	run ! user sbatch --retry-on=gpu-memroy:same --wrap true
	contains "$output" "You probably mean gpu-memory"
	run ! user srun --stall-limit=1m,output true
	contains "$output" "Give them to sbatch"
}

@test "a relative path begins in the working folder, and each task of an array has its own" {
	user mkdir elsewhere
	job=$(submit -D elsewhere -a 1-2 -J name --retry-from=%x-%u-%2a --retry-on=exit=85:resume \
		'((RETRYD_ATTEMPT == 4)) && exit; echo more >>name-user1-0$SLURM_ARRAY_TASK_ID; exit 85')
	wait_for_end "$job"
	same "$(attempts "${job}_2" '.hint // .reason')" "resumed resumed resumed OK"
}

@test "a huge folder, and one that the owner cannot read, give a clear message" {
	user sh -c 'mkdir huge && cd huge && seq 100001 | xargs touch'
	root install -d -m 700 /home/private
	for path in "huge:more than 100000 entries" "/home/private/x:Permission denied"; do
		run_job --retry-from="${path%:*}" --retry-on=exit=85:resume 'exit 85'
		same "$(hints)" "resumed ERROR"
		contains "$output" "--retry-from cannot look at"
		contains "$(evidence_of "$job")" "${path#*:}"
	done
}

@test "what looks at a checkpoint as its owner holds none of root's files open" {
	job=$(submit -w n1 --retry-from=huge 'sleep 600')
	# The folder is so large that a look at it can be caught.
	output=$(ON=n1 root timeout 100 sh -c 'until pid=$(pgrep -n -u user1 -f "^/usr/libexec/retryd/retryd-agent") &&
		ls -l /proc/$pid/fd | grep -e "->"; do sleep 0.02; done' </dev/null)
	user scancel "$job"
	wait_for_end "$job"
	user rm -r huge
	contains "$output" /dev/null
	output_lacks /run/retryd
}

@test "--retry-on wins over the reason's option, and the last rule that fits wins" {
	collect rules
	same "$(attempts "$job" .mem_mb)" "10 20 20"
	contains "$output" "--retry-on says never"
	collect by-hint
	same "$(hints)" "hidden-failure hidden-failure"
}

@test "a crash uses a retry, and progress gives it back" {
	collect crashes
	same "$(hints)" "ERROR ERROR ERROR ERROR"
	contains "$output" "it has used the 1 retry"
}

@test "a job that never loads its checkpoint is stopped, though it writes a new one each time" {
	collect starts-over
	same "$(hints)" "resumed resumed ERROR"
	contains "$output" "It never read the checkpoint"
	for name in loads maps in-sqlite; do
		collect "$name"
		same "$(hints)" "resumed resumed resumed resumed OK"
	done
}

@test "a job that dies of its warning is a TIMEOUT" {
	collect killed
	same "$(attempts "$job" '[.reason, .hint, .time_limit_s]')" '["TIMEOUT","warned",60] ["OK",null,120]'
}

@test "a job that exits 0 at its warning is told of --retry-from" {
	collect unasked
	same "$(hints)" OK
	contains "$output" --retry-from
	contains "$(advice_of "$job")" --retry-from
	lacks --time advice_of "$job"
}

@test "a job that requeues itself is left alone, and is not advised the time of its last slice" {
	collect by-itself
	same "$(attempts "$job" '[.reason, .hint]')" '["PREEMPTED","self-requeued"] ["OK",null]'
	lacks --time advice_of "$job"
	contains "$(user retryd why "$job")" "It has run in 2 slices"
}

@test "a shell loop that saves at its warning runs to its end, whatever it exits with" {
	for name in saves-and-fails saves; do
		collect "$name"
		[[ $(hints) =~ ^(resumed\ )+OK$ ]] || fail "$(user retryd why "$job")"
		contains "$output" "from step 0"
		contains "$output" finished
	done
	user retryd why "$job" --json | jq -e '.attempts | [.[1].start, .[0].end] | map(fromdate) | .[0] - .[1] < 15'
	collect after-saves
	same "$(reason_of "$job")" OK
}

@test "a job that finishes when Slurm might have warned it has finished" {
	collect finishes-unwarned
	same "$(hints) $(slurm_state "$job") $output" "OK COMPLETED result"
}

@test "a warning without B: reaches the job's steps" {
	collect steps
	same "$(hints)" "resumed OK"
}

@test "a job is resumed at its time limit, and only the work after its checkpoint is waste" {
	collect periodic
	same "$(attempts "$job" '[.hint, .time_limit_s]')" '["resumed",60] [null,60]'
	between "$(user retryd why "$job" --json | jq .lost_s)" 32 44
	user retryd report --json >"$BATS_TEST_TMPDIR/report"
	jq -e '.by_name[] | select(.name == "periodic") | .failures == 0 and (.wasted_core_hours * 3600 | . > 31 and . < 45)' \
		"$BATS_TEST_TMPDIR/report"
	contains "$(user retryd suggest --name periodic)" --time=1:00
	lacks --time advice_of "$job"
}

@test "a handler of SIGTERM gets its time to save" {
	collect saves-on-term
	same "$(hints)" "resumed OK"
	between "$(user retryd why "$job" --json | jq .lost_s)" 0 2
}

@test "a slow save is whole if the job then ends as it meant to, and not if it is killed" {
	collect slow-then-code
	same "$(hints)" "resumed resumed resumed OK"
	collect slow-on-term
	contains "$output" "Its checkpoint advanced"
	for name in cut-at-limit cut-by-kill; do
		collect "$name"
		contains "$output" "a file that it never finished"
	done
}

@test "two slices with no new checkpoint stop it, and its dependents do not run" {
	collect stuck
	same "$(hints) $(slurm_state "$job")" "resumed resumed warned FAILED"
	contains "$output" "two slices in a row have left no new checkpoint"
	job=$(<"$BATS_FILE_TMPDIR/after-stuck")
	wait_for_end "$job"
	same "$(slurm_state "$job")" CANCELLED
}

# These two change the site, so they come after the jobs above have ended.
@test "the warning still comes if the site is switched off while the job waits" {
	job=$(submit --hold --time=1 --signal=B:USR1@55 --retry-from=off 'trap "echo warned; exit" USR1; sleep 600 & wait')
	on_all_hosts set_site mode=off
	user scontrol release "$job"
	wait_for_output "$job" warned
}

@test "max-resume ends a job that would be resumed for ever" {
	on_all_hosts set_site max-resume=2
	run_job --retry-on=exit=85:resume 'exit 85'
	same "$(hints)" "resumed resumed ERROR"
	contains "$output" "the 2 resumes that the site's max-resume allows"
	run_job --retry=1 --retry-error=same --retry-from=for-ever 'echo more >>for-ever; exit 1'
	same "$(hints)" "ERROR ERROR ERROR ERROR"
}

@test "nothing of ours waits on after the jobs" {
	for node in n1 n2; do ON=$node eventually '! pgrep -x retryd-agent' 30; done
}
