/* How much of what it asked for an attempt used. Pure. */
#pragma once

#include "common/records/report.h"

/* In MiB, seconds, and hundredths of a CPU. Memory and CPUs are one node's. Each may be UNSET. */
struct efficiency {
    int64_t asked[RESOURCE_COUNT];
    int64_t used[RESOURCE_COUNT];
};

struct efficiency efficiency_of(const struct report *report);

/* UNSET if it was not measured, or had no limit. */
int64_t efficiency_percent(const struct efficiency *efficiency, enum resource resource);

/* For reading: 87M, 3:10, 0.9. */
struct label efficiency_format(enum resource resource, int64_t amount);

/* CPU time is counted in ticks, and from before the first sample, so a short run can show 175%. */
static inline bool efficiency_is_telling(const struct efficiency *efficiency,
                                         enum resource resource)
{
    return resource != RESOURCE_CPUS || efficiency->used[RESOURCE_TIME] >= 2;
}
