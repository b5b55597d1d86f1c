/*
 * Whether a running job may have more time in place. Only root can give it, and Slurm then checks
 * nothing, so all that Slurm would have checked is here. Pure.
 */
#pragma once

#include "common/records/cluster.h"
#include "common/records/evidence.h"
#include "common/site.h"
#include "rules/retry/limits.h"

/* Would more time get it any further? */
bool is_at_work(const struct evidence *attempt);

struct extension_input {
    const struct evidence *attempt;
    struct extension_limit site_limit;
    int64_t retry_time_s; /* the limit that its retry would ask for, had it had no extension */
    int64_t limit_ms;     /* on the wall clock: when it reaches its present limit */
    const struct cluster *cluster;
    const struct claim *claims;
    size_t claim_count;
};

/* The most that its limit could rise to, in whole minutes, and what stops it there. */
struct ceiling extension_ceiling(const struct extension_input *input);

/* The time to add now; or 0, with words to follow "It got no more time: ". */
int64_t extension_step_s(const struct extension_input *input, struct error *why_not);
