#!/usr/bin/env bats
# What scripts, tools and stored history may rely on in every later release. Lines are only added here.
load ../cluster

FORMATS=$TOP/tests/formats

# has_all TEXT WORD...
has_all() {
	local word
	for word in "${@:2}"; do grep -qwF -e "$word" <<<"$1" || fail "'$word' is gone from: $1" || return; done
}

# has_keys JSON KEY...
has_keys() { has_all "$(jq -r 'keys[]' <<<"$1")" "${@:2}"; }

setup_file() {
	started job --retry-key=pinned -J pinned --mem=100M --mem-guard --start-jitter=1ms --retry=1 'env; /jobs/eat.bin 120'
}

teardown() {
	reset_site
	service restart retryd
}

@test "sbatch's options" {
	has_all "$(user sbatch --help)" --mem-guard --start-jitter --start-rate --stall-limit --auto-size --retry --yields \
		--retry-{oom,timeout,stall,network,node-fail,error,key,from,on}
	user sbatch --test-only --mem-guard=1G,vmem,per-task,keep-going --start-jitter=1s-2m,random --start-rate=5/s,db \
		--retry-oom=mem=next-node,max-mem=9G,constraint=x86,partition=main,qos=c,other-node,delay=1m,siblings \
		--retry-timeout=time=1h/2h,cpus=+1,max-time=1d,max-cpus=4 --retry-error=same --retry-stall=never --wrap true
	user sbatch --test-only --retry-from=saved/%j --retry-on=exit=3-5:resume --retry-on=signal=BUS:same --retry-on=license:never \
		--retry-on=gpu-memory:gres=widget:1 --stall-limit=1m,output,file=log --wrap true
	user sbatch --test-only --yields=a --yields=out/%a --retry-oom=keep-files --wrap true
}

@test "the manual page has every option of sbatch's" {
	mapfile -t options < <(user sbatch --help | sed -n '/provided by plugins/,/^[A-Z]/p' | grep -oP '^ +\K--[a-z-]+')
	between "${#options[@]}" 15 99
	has_all "$(sed 's/\\-/-/g' "$TOP/man/slurm-retryd.7")" "${options[@]}"
}

@test "the verbs, their flags, their manual and their completion" {
	local verb flags
	while read -r verb flags; do
		read -ra flags <<<"$flags"
		has_all "$(user retryd "$verb" --help </dev/null)" "${flags[@]}"
		has_all "$(sed 's/\\-/-/g' "$TOP/man/retryd.1")" "$verb" "${flags[@]}"
		has_all "$(completions "$verb" -- </dev/null)" "${flags[@]}"
		has_all "$(completions '' </dev/null)" "$verb"
	done <<-'VERBS'
		why --json --reason --all
		history --user --name --key --reason --node --since --limit --json --parsable --efficiency --failed
		next --key --json --retry
		retry --dry-run --retry --all
		suggest --name --key --json --ladder --per-task
		status
		report --since --json --prometheus --user --node --account --partition
		nodes --json --clear
		check --config
		serve --config
	VERBS
}

completions() {
	# shellcheck disable=SC2016 # for that shell to expand
	user bash -c '. /usr/share/bash-completion/completions/retryd
		COMP_WORDS=(retryd "$@") COMP_CWORD=$#; _retryd; echo "${COMPREPLY[*]}"' - "$@"
}

@test "a job's variables, and the fields of JSON" {
	collect job
	has_all "$output" RETRYD_{MEM_LIMIT_MB,MEM_BUDGET_MB,MEM_BUDGET_PER_CPU_MB,JITTER_MS,ATTEMPT,LAST_REASON}
	attempt_keys=(attempt reason confidence hint evidence nodes start end exit_code signal mem_mb guard_mb peak_mem_mb
		refused_mb cpus time_limit_s elapsed_s jitter_ms action retried cpu_s account partition would_have guard
		gpus gpu_percent peak_gpu_mem_mb {mem,cpu,time}_percent set_aside left_changed quoted changed)
	has_keys "$(user retryd why "$job" --json)" job name user key reason advice ask attempts state slices work_s lost_s
	has_keys "$(attempt "$job" .)" "${attempt_keys[@]}"
	has_keys "$(user retryd history --json --limit 1)" job name user key "${attempt_keys[@]}"
	has_keys "$(user retryd next "$job" --json || true)" job reason retry why_not options mem_mb mem_per_cpu_mb time_limit_s cpus_per_task delay_s
	has_keys "$(user retryd suggest --name pinned --json)" name key runs lower_bounds mem_mb mem_per_cpu_mb time_limit_s options ladder
	has_keys "$(user retryd report --json)" since attempts failures core_hours wasted_core_hours by_reason by_name by_node suspect_nodes \
		by_{user,account,partition} curable_{failures,core_hours} {asked,unused}_{core,gib,time}_hours observed
	has_all "$(user retryd report --prometheus)" retryd_{window_seconds,attempts,wasted_core_seconds,suspect_node_users} \
		retryd_node_{attempts,failures,wasted_core_seconds} retryd_name_{failures,wasted_core_seconds}
	[[ $(user retryd history --parsable --limit 0) == 'job|attempt|name|user|reason|confidence|hint|nodes|start|end|exit_code|signal|mem_mb|peak_mem_mb|cpus|time_limit_s|elapsed_s|jitter_ms'* ]]
}

@test "the settings" {
	set_site max-mem-guard=95% max-start-jitter=1m max-start-rate=9/s max-stall-limit=1h witness=on max-retry=5 max-retry-mem=1G \
		max-retry-time=1d max-retry-cpus=4 retries-per-minute=9 start-rate@main=1/s \
		mode=on mode@main=observe notices=off max-resume=9
	printf '%s\n' hub= admin-group=root open-history=no retention=90d socket=/run/retryd/retryd.sock database=/a spool=/b \
		on-event=/bin/true drain-suspects=0 munge-socket=/c '[signature X]' {memory,memory-maybe,heap,slurm-memory,gpu-memory,disk-full,network,error,ignore,advice}=x |
		root tee /etc/retryd/retryd.conf
	eventually 'retryd history'
	user retryd check
}

@test "the socket's messages" {
	eventually 'retryd history'
	answers=$(printf '{"version":1,"op":"%s"}\n' status attempts summary suggestion progress nodes briefs | root python3 /jobs/speak.py)
	has_keys "$(jq -s add <<<"$answers")" release time_ms spooled unsent is_hub attempts sees_all names nodes runs briefs
	lacks '"' jq -s 'map(.error)' <<<"$answers"
}

# Whatever was said of a job then is still said, though more may be.
@test "the history and the spool of every format version open, whole" {
	for stored in "$FORMATS"/*/; do
		tar -C "$stored" -c . | root sh -c 'rm -rf /var/lib/retryd/old; mkdir /var/lib/retryd/old; tar -C /var/lib/retryd/old -x --no-same-owner'
		printf '%s\n' retention=forever database=/var/lib/retryd/old/history.db spool=/var/lib/retryd/old/spool | root tee /etc/retryd/retryd.conf
		service restart retryd
		eventually 'retryd history'
		root retryd history --json | jq -e -s --slurpfile before "$stored/history.json" \
			'length == ($before | length) and length > 5 and ([., $before] | transpose | all(.[0] + .[1] == .[0]))'
		prints_nothing root ls /var/lib/retryd/old/spool
	done
}
