/* Reads what the nodes, the partition, the QOS and the association would allow a job. */
#pragma once

#include "rules/retry/limits.h"

bool job_limits_read(const struct report *report, const struct place *place, struct limits *limits,
                     struct error *error);
