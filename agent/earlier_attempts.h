/* What the history says of a batch job's earlier attempts. */
#pragma once

#include "agent/job.h"

/* As the job starts: fills in job->answer. */
void earlier_attempts_read(struct job *job, int64_t submission, int64_t array_job_id);

/*
 * As an attempt ends, after a look at the controller. Slurm tells no node of a restart for a failed
 * PrologSlurmctld, so this records such restarts, and counts the report's free ones anew.
 */
void earlier_attempts_complete(struct job *job);
