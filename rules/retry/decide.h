/* The next attempt's resources, from the policy and the cluster's limits. Pure. */
#pragma once

#include "rules/retry/limits.h"
#include "rules/retry/policy.h"

struct decision {
    struct next_attempt next;
    bool needs_fresh_limits; /* it was held back by the cluster, whose limits may have risen */
};

/*
 * decision->next comes from policy_place(). Never lowers a resource, and never raises one past a
 * ceiling. random_fraction, from 0 to 1, spreads the delay. False, with the reason, if another
 * attempt is pointless.
 */
bool decide(const struct evidence *attempt, const struct policy *policy,
            const struct limits *limits, double random_fraction, struct decision *decision,
            struct error *why_not);

/* CPUs on each node. */
int64_t next_node_cpus(const struct job_request *request, const struct next_attempt *next);
