/*
 * A retry that is under way, in a file that outlives a reboot. It holds all that another agent
 * needs to go on: the attempt's report, the machine's state, the owner and the output files.
 */
#pragma once

#include "agent/job.h"

/* A failure is logged, and the retry goes on without the file. */
void stored_retry_save(struct job *job);

/*
 * Takes over the job's stored retry, and sets job->is_stored. If job->report is of an attempt
 * already, it takes only one that is of that attempt.
 */
bool stored_retry_load(struct job *job);

void stored_retry_remove(struct job *job);
