/* Works out one job's limits from the cluster's nodes, partitions and accounting. Pure. */
#pragma once

#include "common/records/action.h"
#include "common/records/cluster.h"
#include "common/records/evidence.h"
#include "rules/retry/limits.h"

/* For its next attempt, in that place. False if its owner may not use that QOS. */
bool job_limits(const struct cluster *cluster, const struct evidence *attempt,
                const struct next_attempt *next, struct limits *limits, struct error *why_not);
