/* What is done for a running batch job as its time runs out. */
#pragma once

#include "agent/job.h"

/* As its script's step begins. */
void time_limit_arm(struct job *job);

/*
 * Sends the warning of --signal, where that is ours to send. And requeues a job that would be
 * retried at its limit, before its script has ended: while Slurm shows a job as finished, an
 * scancel is ignored, and tools that poll take it for failed. The change follows at the script's
 * end.
 */
int64_t time_limit_tick(struct job *job);
