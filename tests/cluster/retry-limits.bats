#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
load ../cluster

limit() { root sacctmgr -i "$@" >/dev/null; }

setup_file() {
	# With Debian 13's MariaDB client library, slurmdbd's first query fails with error 5027.
	ensure_rootfs 22.05
	root sh -c 'cat >/usr/local/lib/libmariadb.so.3; ldconfig' \
		<"$(rootfs_dir 22.05)/usr/lib/x86_64-linux-gnu/libmariadb.so.3"
	change_slurm /testbed/start-accounting
	limit add qos small set MaxTRESPerJob=mem=150M MaxWall=3
	limit add qos strict set MaxTRESPerUser=cpu=3 Flags=DenyOnLimit
	limit add qos forbidden
	limit modify user user1 set qos=normal,small,strict DefaultQOS=normal
	limit modify user user2 set MaxTRES=mem=250M
	eventually 'sbatch --test-only --qos=strict --wrap true'
	started qos-memory --qos=small --time=1 --mem=100M --retry-error=mem=x2 'exit 1'
	started qos-time --qos=small --time=2 --mem=10M --retry-error=time=x2 'exit 1'
	started qos-cpus --qos=strict -c2 --mem=10M --retry-error=cpus=x2 'exit 1'
	started moves --qos=small --time=1 --mem=100M --retry=1 --retry-error=mem=x4,qos=normal 'exit 1'
	started forbidden --retry-error=qos=forbidden 'exit 1'
	AS=user2 started association --mem=100M --retry-error=mem=x2 'exit 1'
}

teardown_file() {
	restore_slurm
	service stop slurmdbd
	service stop mariadb
}

stops_at() {
	collect "$1"
	same "$(attempts "$job" "$2") $(slurm_state "$job")" "$3 FAILED"
	contains "$output" "$4"
}

@test "a retry cannot pass a QOS's memory limit" { stops_at qos-memory .mem_mb "100 150" "the limit of QOS small"; }
@test "nor its time limit" { stops_at qos-time .time_limit_s "120 180" "the limit of QOS small"; }
@test "nor its CPUs for each user" { stops_at qos-cpus .cpus "2 3" "the limit of QOS strict"; }
@test "nor an association's limit" { AS=user2 stops_at association .mem_mb "100 200 250" "your association with account lab"; }
@test "it can move to another of the owner's QOS" { stops_at moves .mem_mb "100 400" "QOS normal"; }
@test "but not to one that the owner may not use" { stops_at forbidden .attempt 1 "Invalid qos"; }

@test "the change is made as the owner, so a limit that comes later still binds" {
	job=$(submit --qos=normal --mem=100M --retry=1 --retry-error=mem=x4,delay=8s 'exit 1')
	eventually "retryd why $job | grep 'attempt 2'"
	limit modify qos normal set MaxTRESPerJob=mem=200M
	eventually "squeue -h -j $job -o %r | grep QOSMaxMemoryPerJob" 60
	user scancel "$job"
	limit modify qos normal set MaxTRESPerJob=mem=-1
}

@test "a parent account's group limit binds too" {
	limit modify account lab set GrpTRES=mem=300M
	run_job --mem=200M --retry-error=mem=x2 'exit 1'
	same "$(attempts "$job" .mem_mb)" "200 300"
	contains "$output" "the limit of account lab"
}
