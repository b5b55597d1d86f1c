/* What to ask for next time. Each of these adds to the verdict's advice, and sets its ask. Pure. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/verdict.h"

/* The limit that the job ran into. */
enum memory_limit {
    LIMIT_ALLOCATION,
    LIMIT_GUARD
};

/* refused_kb is the size of the request that failed, or UNSET. */
void advise_memory(const struct report *report, enum memory_limit limit, int64_t refused_kb,
                   struct verdict *verdict);

void advise_time(const struct report *report, struct verdict *verdict);
void advise_cpus(const struct report *report, double wanted_cpus, struct verdict *verdict);

/* first is a sentence to begin with. */
void advise_other_node(const struct report *report, const char *first, struct verdict *verdict);

/* The allocation under which a refused request of known size would have fitted, or 0. */
int64_t memory_needed_mb(const struct report *report);
