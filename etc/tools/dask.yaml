# For dask-jobqueue's SLURMCluster: name it in DASK_CONFIG, or copy it to ~/.config/dask/.
jobqueue:
  slurm:
    # The budget is the whole job's, so one worker must have it.
    processes: 1
    job-extra-directives: ["--mem-guard"]
    # This follows the limit that dask-jobqueue passes, and so wins.
    worker-extra-args: ["--memory-limit", "${RETRYD_MEM_BUDGET_MB}MiB"]
    # A worker spills and pauses by its budget. Past that, the guard gives a task a MemoryError.
    job-script-prologue: ["export DASK_DISTRIBUTED__WORKER__MEMORY__TERMINATE=False"]
