/*
 * What would have applied to a job that ran under mode=observe. The plugin writes the limits and
 * the sampler what met them. The agent adds the retry that it would have made.
 */
#pragma once

#include "common/fields.h"
#include "common/options/guard.h"

struct observation {
    int64_t is_observed; /* 1 under that mode */
    enum guard_mode guard_mode;
    int64_t guard_mb;
    int64_t guard_stops; /* 1 if a kill for memory would have stopped the job */
    int64_t capped_kb;   /* the most that it had of what the guard counts */
    int64_t stall_limit_ms;
    int64_t stalled_ms;  /* on the wall clock: when it reached that limit */
    int64_t extension_s; /* the most time that it could have been given at its limit */
    char retry_options[3072];
    char retry[400]; /* "memory 4G -> 8G"; "" if it would not have been retried */
};

extern const struct field observation_fields[];
