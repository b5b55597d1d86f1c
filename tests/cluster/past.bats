#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# What a failed job is told of its last success.
load ../cluster

teardown_file() {
	reset_site
	service restart retryd
}

# run_as NAME [VARIABLE=VALUE]... -- [SBATCH_ARGUMENT]...
run_as() {
	local variables=() name=$1
	for (( ; ; )); do
		shift
		[[ $1 != -- ]] || break
		variables+=("$1")
	done
	job=$(user env "${variables[@]}" sbatch --parsable -J "$name" "${@:2}")
	wait_for_end "$job"
	eventually "retryd why $job"
}

changed() { attempt "$job" '.changed | join(" | ")'; }

@test "a line that the last success printed too is not the cause" {
	script='echo "ERROR: plugin $RANDOM cannot load"; [ -z "$BAD" ] || { echo "the mesh has a hole"; exit 1; }; seq 9'
	run_as meshes BAD=1 -- --wrap "$script"
	check_attempt "$job" '(.quoted[0] | test("plugin")) and .changed == []'
	run_as meshes -- --wrap "$script"
	check_attempt "$job" '.hint == null and .quoted == []'
	run_as meshes BAD=1 -- --wrap "$script"
	check_attempt "$job" '.quoted == ["the mesh has a hole"] and .changed == ["Variables newly set: BAD."]'
}

@test "nor is one that the array's other tasks print" {
	job=$(submit -J tasks -a 1-2%1 'echo "ERROR: plugin cannot load"; ((SLURM_ARRAY_TASK_ID == 1)) || { echo "sample is odd"; exit 1; }; seq 9')
	wait_for_end "$job"
	check_attempt "${job}_2" '.quoted == ["sample is odd"] and (.changed[0] | test("another task"))'
	job=$(submit -J tasks -a 1-2 false)
	wait_for_end "$job"
	contains "$(user retryd why "$job")" 'Its script has changed.'
}

@test "the script, its arguments, the files that it names and its sizes are compared" {
	user sh -c 'echo "exit 0" >stage.sh; printf "#!/bin/sh\nsh stage.sh\n" >staged.sbatch; rm -f staged'
	run_as staged -- --mem=200M staged.sbatch a
	first=$job
	user sh -c 'sleep 0.1; echo "exit 1" >stage.sh'
	run_as staged -- --mem=100M staged.sbatch b
	same "$(changed)" 'Of the files that it names, these have changed: stage.sh. | Its script has other arguments. | It asked for --mem=100M, against --mem=200M then.'
	contains "$(user retryd why "$job")" "It last succeeded as job $first"
	user sh -c 'echo "# more" >>staged.sbatch'
	run_as staged -- --mem=200M staged.sbatch a
	contains "$(changed)" 'Its script has changed.'
}

@test "so is what the script itself loads and reads, and the program that it runs" {
	user sh -c 'mkdir -p old new; cp /jobs/eat.bin old/tool; cp /jobs/eat.bin new/tool; truncate -s 2M old/in; truncate -s 9M new/in'
	script='export LOADEDMODULES=gcc/12:tool/$(cat default); $(cat default)/tool 1 2 <$(cat default)/in; grep -q old default'
	user sh -c 'echo old >default'
	run_as loads -- --wrap "$script"
	user sh -c 'echo new >default'
	run_as loads -- --wrap "$script"
	same "$(changed)" 'Its modules have tool/new in place of tool/old. | It ran /home/user1/new/tool in place of /home/user1/old/tool. | Its largest input, in, has 9M, against 2M then.'
}

@test "it is said if nothing differs, and jobs with no name of their own are not compared" {
	run_as wrap -- --wrap 'test ! -e broken'
	user touch broken
	run_as wrap -- --wrap 'test ! -e broken'
	contains "$(changed)" 'Nothing that we can see differs'
	run_as wrap -- --wrap 'exit 7 # another job'
	check_attempt "$job" '.changed == []'
}

@test "all of it is the owner's alone, and no value is stored but the harmless ones" {
	run_as private CONDA_PREFIX=/envs/PRIVATE1 SAMPLE=VALUE1 -- --wrap true
	run_as private CONDA_PREFIX=/envs/PRIVATE2 SAMPLE=VALUE2 -- --wrap false
	contains "$(changed)" 'Its conda environment is /envs/PRIVATE2, and was /envs/PRIVATE1.'
	run -1 root grep -rl 'VALUE[12]' /var/lib/retryd /var/lib/retryd-agent /var/spool/retryd
	root tee -a /etc/retryd/retryd.conf <<<'admin-group = user2'
	service restart retryd
	eventually 'retryd history'
	output=$(AS=user2 user sh -c "retryd why $job && echo '{\"version\":1,\"op\":\"attempts\",\"name\":\"private\"}' | python3 /jobs/speak.py")
	contains "$output" '"exit_code"'
	for word in PRIVATE SAMPLE 'last succeeded'; do output_lacks "$word"; done
}
