# A profile for Snakemake 7: snakemake --profile THIS_FOLDER
cluster: >-
  {resources.submit} --parsable --job-name={rule} --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime} --mem-guard {resources.slurm_extra}
cluster-status: retryd status
cluster-cancel: scancel
default-resources: [mem_mb=1000, runtime=60, submit=sbatch, "slurm_extra=''"]
# Not as `retries:` in a rule: Snakemake 7 would then also repeat it inside each job, unchanged.
retries: 3
jobs: 100
max-status-checks-per-second: 5
