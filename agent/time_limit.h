/* Starts the retry of a job that is running out of time. */
#pragma once

#include "agent/job.h"

/*
 * For a job that is about to reach its time limit, and would be retried: requeues it now, while it
 * is still running. Slurm would mark it finished first, and then sbatch --wait would return, and
 * an scancel would be ignored. The agent for the script's end makes the change. If it is too early,
 * this answers when to come back.
 */
void time_limit_requeue(struct job *job);
