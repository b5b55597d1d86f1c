/* The limits of a job's QOS and association, in Slurm's order of precedence. Pure. */
#pragma once

#include "common/records/cluster.h"
#include "common/records/request.h"
#include "rules/retry/limits.h"

/* Lowers the ceilings, which hold the partition's already. Either name may be "". */
void add_accounting_limits(const struct cluster *cluster, const struct job_request *request,
                           const char *job_qos, const char *partition_qos, struct limits *limits);

/* True also where that is not known. */
bool may_use_qos(const struct cluster *cluster, int64_t association_id, const char *qos);

/* Have its QOS and its accounts the minutes left for that much more of a running job? */
bool budgets_allow(const struct cluster *cluster, const struct job_request *request, int64_t more_s,
                   struct error *why_not);
