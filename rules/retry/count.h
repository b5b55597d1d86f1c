/* How many retries a job has used. Pure. */
#pragma once

#include "rules/verdict/reasons.h"

#include <stddef.h>
#include <stdint.h>

/*
 * Of the earlier attempts, oldest first: how many restarts used no retry. Those are the ones after
 * a preemption, and all up to the last success.
 */
int64_t free_restarts(const enum reason *reasons, size_t count);

/* A restart that left no report counts as a retry, so no budget is ever passed. */
int64_t retries_used(int64_t restarts, int64_t free);
