/* What a failed task does about the rest of its array: rules/array/learning.h, and --fail-fast. */
#pragma once

#include "agent/job.h"

/* For a retry that is planned. False, with words to follow "not retried: ", if it is no use. */
bool array_allows_retry(struct job *job, const struct next_attempt *next, struct error *why_not);

/* Once it has been requeued: the task that its retry is to wait for, or UNSET. */
int64_t array_find_scout(struct job *job);
void array_depend_on(const struct job *job, int64_t scout, struct job_change *change);

/* Once it has failed for good, and before Slurm hears of that: ends the tasks that wait in vain. */
void array_tell_waiting(struct job *job);
