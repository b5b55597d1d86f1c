/*
 * --retry on the node. The action goes from planned to requeued to retried, or to stopped. Each
 * state is in the state file and the history before the next step is taken, and each step is safe
 * to repeat, so the job's epilog finishes whatever an agent that was killed had begun.
 */
#pragma once

#include "agent/job.h"

/* For an attempt that has ended. Does nothing for a job that succeeded or asked for no retries. */
void retry_after_end(struct job *job);

/*
 * For a job that is about to reach its time limit, and would be retried: requeues it now, while it
 * is still running. Slurm would mark it finished first, and then sbatch --wait would return, and
 * an scancel would be ignored. Otherwise this answers when to come back, if at all.
 */
void retry_at_time_limit(struct job *job);

/* Is there an action that still needs the controller? */
bool retry_is_unfinished(const struct report *report);
