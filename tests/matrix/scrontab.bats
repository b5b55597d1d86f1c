#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand their variables in the job
# A site with scrontab, that retries every job by default.
load matrix

SLURM='printf "%s\n" ScronParameters=enable "PartitionName=cron Nodes=n2" >>slurm.conf'
PLUGIN='retry=3 mem-guard@cron=90%'

@test "scrontab and default retries: the invariants hold" { check_invariants; }

@test "each run of a scrontab entry stands alone, and is not retried" {
	printf '%s\n' '#SCRON -J cron -p cron -t 5 --mem=20M -o cron.out' '* * * * * echo ran; /jobs/eat.bin 24' | user scrontab -
	job=$(user squeue -h -n cron -o %i)
	eventually 'test $(retryd history --name cron --json | wc -l) = 2'
	same "$(user retryd history --name cron --json | jq -c '[.attempt, .reason, .mem_mb, .action]' | uniq)" '[1,"OOM",20,null]'
	eventually "retryd why $job | head -n 1 | grep 'is queued for its next run'"
	same "$(attempts "$job" .reason)" OOM
	output=$(user cat cron.out)
	same "$(grep -c '^ran' <<<"$output")" 1
	output_lacks Attempt
	output_lacks queue
}
