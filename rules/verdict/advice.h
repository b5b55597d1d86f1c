/* What to ask for next time. Each of these adds to the verdict's advice, and sets its ask. Pure. */
#pragma once

#include "common/records/evidence.h"
#include "rules/verdict/verdict.h"

/* The limit that the job ran into. */
enum memory_limit {
    LIMIT_ALLOCATION,
    LIMIT_GUARD
};

/* refused_kb is the size of the request that failed, or UNSET. */
void advise_memory(const struct evidence *evidence, enum memory_limit limit, int64_t refused_kb,
                   struct verdict *verdict);

void advise_time(const struct evidence *evidence, struct verdict *verdict);
void advise_cpus(const struct evidence *evidence, double wanted_cpus, struct verdict *verdict);

void advise_other_node(const struct evidence *evidence, struct verdict *verdict);

/* The allocation that would have held a refused request, or what Slurm's polling saw; or 0. */
int64_t memory_needed_mb(const struct evidence *evidence);

/* The limit in which it would have finished, by its own count of its work, or 0. */
int64_t time_needed_s(const struct evidence *evidence);
