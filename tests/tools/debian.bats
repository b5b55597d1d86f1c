#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# The tools that Debian has, on two nodes.
load ../cluster

TOOLS=/usr/share/retryd/tools

# in_background NAME COMMAND: NAME.log gets its output, and NAME.status its exit status.
in_background() { user setsid -f sh -c "$2 >$1.log 2>&1; echo \$? >$1.status" </dev/null >/dev/null 2>&1 3>&- 4>&-; }

outcome() {
	eventually "test -s $1.status" 400
	user cat "$1.log" >&2
	user cat "$1.status"
}

attempts_of() { user cat "$1.attempts" | paste -sd ,; }

# The tests tell a retry's move by its node, but their jobs run side by side. Left alone, Slurm
# starts a job on n2 whenever another is completing on n1, or n2 is the busier.
prefer_n1() { change_slurm 'sed -i "/^NodeName=n.2/s/$/ Weight=2/" slurm.conf; echo CompleteWait=60 >>slurm.conf'; }

setup_file() {
	on_all_hosts prefer_n1
	root /testbed/wait-ready 2
	# A folder each, as two that start together race to make .snakemake, and the loser dies.
	user sh -c 'mkdir blind && cp /jobs/tools/Snakefile . && cp Snakefile blind'
	in_background sized "snakemake --profile $TOOLS/snakemake --keep-going hungry slow buggy told requeued"
	in_background blind "env -C blind snakemake -j1 --cluster 'sbatch --mem={resources.mem_mb} --time={resources.runtime}' --retries 2 blind"
}

teardown_file() { on_all_hosts restore_slurm; }

@test "Snakemake without us: a bug is run again and again, with more of everything" {
	same "$(outcome blind)" 1
	same "$(attempts_of blind/blind)" "n1 400 1:00,n1 800 2:00,n1 1600 4:00"
}

@test "a flaky network: the job is stopped early, and retried on the better network" {
	run_job -C x86 --stall-limit=5s --retry-stall=constraint=IB --retry-network=constraint=IB \
		'echo "2% on $SLURMD_NODENAME"; [[ $SLURMD_NODENAME == n2 ]] || python3 /jobs/peer.py silent'
	same "$(attempts "$job" '[.reason, .nodes]')" '["STALL","n1"] ["OK","n2"]'
	contains "$(attempts "$job" .action)" "constraint x86&IB"
	run_job --retry-network=constraint=IB,delay=0 '[[ $SLURMD_NODENAME == n2 ]] || python3 /jobs/peer.py resets'
	same "$(attempts "$job" '[.reason, .nodes]')" '["NETWORK","n1"] ["OK","n2"]'
}

@test "the same network without us: the job waits on, and then just fails" {
	run_job 'timeout 8 python3 /jobs/peer.py silent; python3 /jobs/peer.py resets'
	same "$(slurm_state "$job") $(attempts "$job" .nodes)" "FAILED n1"
	between "$(attempt "$job" .elapsed_s)" 8 600
}

@test "batchtools under a small guarded controller: R's own error, and a larger second attempt" {
	run_job --mem=250M --mem-guard "Rscript /jobs/tools/batchtools.R $TOOLS/batchtools.tmpl with-retryd"
	read -r _ worker _ result < <(grep '^job ' <<<"$output")
	same "$result" 40
	same "$(attempts "$worker" '[.reason, .mem_mb]')" '["OOM",300] ["OK",600]'
	contains "$(user sh -c 'cat with-retryd/logs/*')" "Error: cannot allocate vector of size"
}

@test "batchtools: another run of the same function has the same key, and takes --auto-size" {
	run -0 user Rscript /jobs/tools/batchtools.R "$TOOLS/batchtools.tmpl" sized '--retry --auto-size=quiet'
	read -r _ worker _ result < <(grep '^job ' <<<"$output")
	same "$result" 40
	key=$(user retryd why "$worker" --json | jq -r .key)
	same "$(user retryd history --key "$key" --reason OK --json | wc -l)" 2
	between "$(user retryd suggest --key "$key" --json | jq .mem_mb)" 400 600
}

@test "Snakemake: more memory on a fat node after OOM" {
	same "$(outcome sized)" 1
	same "$(attempts_of hungry)" "n1 400 1:00,n2 800 1:00"
	user test -e hungry.done
}

@test "Snakemake: more time and the same memory after TIMEOUT" {
	same "$(attempts_of slow)" "n1 400 1:00,n1 400 2:00"
	user test -e slow.done
}

@test "Snakemake: no second attempt after ERROR" {
	same "$(attempts_of buggy)" "n1 400 1:00"
}

@test "Snakemake: a resource function can ask for the last reason" {
	same "$(attempts_of told)" "n1 400 1:00:00,n1 700 1:00:00"
}

@test "Snakemake: a job that --retry requeues is still running, and then a success" {
	same "$(attempts_of requeued)" "n1 400 1:00:00,n2 800 1:00:00"
	lacks "Error in rule requeued" user cat sized.log
	user test -e requeued.done
}

@test "the report's metrics pass promtool, whatever jobs are called" {
	run_job -J $'a"b\\c\nd\e' false
	run_job -J $'a"b\\c\ad\e' false
	run -0 root retryd report --prometheus
	contains "$output" 'retryd_name_failures{name="a\"b\\c?d?"} 1'
	user promtool check metrics <<<"$output"
}

@test "the alert rules and the dashboard pass promtool, and name only metrics that report prints" {
	local folder=/usr/share/retryd/monitoring metric
	user promtool check rules "$folder/alerts.yml"
	user tee alerts-test.yml <"$TOP/tests/tools/alerts-test.yml" >/dev/null
	user promtool test rules alerts-test.yml
	user jq '{groups: [{name: "panels", rules: [.panels[].targets[] | {record: "panel", expr, labels: {query: .expr}}]}]}' "$folder/grafana.json" |
		user sh -c 'cat >panels.yml; promtool check rules panels.yml'
	run -0 root retryd report --prometheus
	mapfile -t metrics < <(user grep -ohE 'retryd_[a-z_]+' "$folder"/{alerts.yml,grafana.json} | sort -u)
	between "${#metrics[@]}" 20 100
	for metric in "${metrics[@]}"; do contains "$output" "# TYPE $metric gauge"; done
}

# Last, as it changes the cluster.
@test "batchtools without us: the worker is killed, and R says nothing" {
	become_polling_cluster
	run -0 user Rscript /jobs/tools/batchtools.R /jobs/tools/plain.tmpl plain
	contains "$output" "result none"
	lacks "cannot allocate" user sh -c 'cat plain/logs/*'
}

@test "zsh completes verbs and their options" {
	run -0 user zsh -fs <<-'SCRIPT'
		zmodload zsh/zpty
		zpty shell TERM=vt100 zsh -fi
		zpty -w shell 'fpath+=(/usr/share/zsh/site-functions); autoload compinit; compinit -u -D'
		zpty -w shell $'retryd hist\t--fail\t\C-aecho typed: '
		zpty -w shell exit
		zpty -r shell
	SCRIPT
	contains "$output" "typed: retryd history --failed"
}
