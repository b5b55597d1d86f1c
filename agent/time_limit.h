/* What is done for a running job as its time runs out. */
#pragma once

#include "agent/job.h"

/* Both answer when to come back, if it is too early. */

/* Sends the warning of --signal through the controller, as Slurm would have. */
void time_limit_warn(struct job *job);

/*
 * For a job that has reached its time limit, and would be retried: requeues it now, before its
 * script has ended. While Slurm shows a job as finished, an scancel is ignored, and tools that poll
 * take it for failed. The agent for the script's end makes the change.
 */
void time_limit_requeue(struct job *job);
