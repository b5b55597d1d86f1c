/* What a failed task does about the rest of its array: rules/array/learning.h, and --fail-fast. */
#pragma once

#include "agent/job.h"

/* For a retry that is planned. False, with words to follow "not retried: ", if it is no use. */
bool array_allows_retry(struct job *job, const struct next_attempt *next, struct error *why_not);

/* Once it has been requeued, and before its change lets it start. */
void array_await_scout(struct job *job);

/* Once it has failed for good, and before Slurm hears of that: ends the tasks that wait in vain. */
void array_tell_waiting(struct job *job);
