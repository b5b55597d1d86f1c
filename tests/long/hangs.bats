#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

# It takes a tenth of a CPU, as the tests beside it have deadlines.
POLLS='python3 -c "
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(2), sys.exit(\"last words\")))
while True:
    until = time.process_time() + 0.01
    while time.process_time() < until: pass
    time.sleep(0.09)"'

setup_file() {
	started unwatched --time=1 --stall-limit=10s "echo step 1; $POLLS"
	started talks --stall-limit=5s,output 'for i in {1..15}; do echo "$i"; sleep 1; done'
	started talks-apart --stall-limit=5s,output -e /dev/null 'for i in {1..15}; do echo "$i"; sleep 1; done'
	started touches '--stall-limit=5s,file=a b/%j' 'mkdir "a b"; for i in {1..15}; do touch "a b/$SLURM_JOB_ID"; sleep 1; done'
	started only-talks --stall-limit=5s,file=never 'while sleep 1; do date; done'
	started blind --stall-limit=5s,file=/root/secret 'sleep 15'
	# With many processes to signal, the script has ended before the last is reached.
	started last-words --stall-limit=10s,output "for _ in {1..200}; do sleep 600 & done; echo step 1; $POLLS; echo went on"
}

@test "why shows a running job's use, its checkpoint's age, and memory that is on course to run out" {
	job=$(submit --mem=400M --time=30 --retry-from=live 'touch live; python3 -c "
import time
held = []
for _ in range(600):
    held.append(b\"x\" * 2**20)
    time.sleep(0.25)"')
	POLL_SECONDS=1 eventually "retryd why $job | grep 'on course to pass 400M'" 60
	run -4 user retryd why "$job"
	contains "$output" "Its last checkpoint is"
	contains "$output" "30:00"
	run -4 --separate-stderr user retryd why "$job" --reason
	no_output
	AS=user2 run ! user retryd why "$job"
	output_lacks memory
	user scancel "$job"
}

@test "a job that spins in silence is stopped, and the spinning process is named" {
	run_job --stall-limit=5s,output 'echo step 1; while :; do :; done'
	same "$(reason_of "$job") $(slurm_state "$job")" "STALL FAILED"
	contains "$output" "Nothing changed in its output for 5s"
	contains "$output" "Busy were: slurm_script (pid"
}

@test "a rank that spins on another node is named" {
	run_job -N2 --stall-limit=5s,output 'srun sh -c "test \$SLURM_PROCID = 0 && exec sleep 600; exec sha256sum /dev/zero"'
	contains "$(evidence_of "$job")" "on n2, sha256sum (pid"
	contains "$(evidence_of "$job")" "sleep on a timer"
}

@test "the ranks of a step that is slow to end are named as they were before the stop" {
	run_job -N2 --stall-limit=5s,output 'printf "#!/bin/sh\nsleep 3\n" >slow-epilog; chmod +x slow-epilog
		(trap "sleep 1.5; echo last words" TERM; sleep 600 & wait) &
		srun --task-epilog="$PWD/slow-epilog" sh -c "test \$SLURM_PROCID = 0 && exec tail -f /dev/null; exec sha256sum /dev/zero"'
	contains "$(evidence_of "$job")" "on n2, sha256sum (pid"
	contains "$(evidence_of "$job")" "tail on "
}

@test "it works on several nodes with no hub" {
	ON=hub service stop retryd
	job=$(submit -N2 --stall-limit=5s,output --retry=1 'for i in {1..8}; do srun sleep 1; echo "$i"; done
		((RETRYD_ATTEMPT == 2)) || srun sleep 600')
	wait_for_end "$job" || true
	start_hub
	contains "$(output_of "$job")" $'8\n'
	contains "$(output_of "$job")" "stalled (STALL)"
	same "$(slurm_state "$job")" COMPLETED
}

@test "a job that shows its signs of life is left alone, however idle" {
	for name in talks talks-apart touches; do
		collect "$name"
		same "$(reason_of "$job")" OK
	done
	collect only-talks
	same "$(reason_of "$job")" STALL
}

@test "a path that cannot be looked at stops nothing, and the job is told once" {
	collect blind
	same "$(reason_of "$job")" OK
	same "$(grep -c '/root/secret: Permission denied' <<<"$output")" 1
}

@test "the verdict comes after the last words that the stop provokes" {
	collect last-words
	[[ $output == *"last words"*"retryd: Job"* ]] || fail "$output"
	[[ $(tail -n 1 <<<"$output") == retryd:* ]] || fail "$output"
	output_lacks "went on"
}

@test "a timeout whose output was long still says so, and advises a stall limit first" {
	collect unwatched
	same "$(reason_of "$job")" TIMEOUT
	contains "$output" "Its output and its files had been still"
	[[ $(advice_of "$job") == *--stall-limit=TIME,output*--time=* ]] || fail "$(advice_of "$job")"
}
