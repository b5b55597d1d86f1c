/*
 * The limits of a job's QOS and association. Slurm accepts a job that is over most of them, and
 * then leaves it pending for ever, so they must be read. Call it within call_slurm().
 */
#pragma once

#include "rules/retry/limits.h"

/* partition_qos may be NULL. */
bool accounting_add_limits(const struct report *report, const char *job_qos,
                           const char *partition_qos, struct limits *limits, struct error *error);
