/* The next attempt's resources, from the policy and the cluster's limits. Pure. */
#pragma once

#include "rules/retry/limits.h"
#include "rules/retry/policy.h"

/*
 * next comes from policy_place(). Never lowers a resource, and never raises one past a ceiling.
 * random_fraction, from 0 to 1, spreads the delay. False, with the reason, if another attempt is
 * pointless.
 */
bool decide(const struct report *report, const struct policy *policy, const struct limits *limits,
            double random_fraction, struct next_attempt *next, struct error *why_not);

/* CPUs on each node. */
int64_t next_node_cpus(const struct report *report, const struct next_attempt *next);

/* "memory 4G -> 8G, not on n07". */
void describe_change(const struct report *report, const struct next_attempt *next, char *text,
                     size_t size);
