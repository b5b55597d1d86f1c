/* What retryd why says of an attempt that is running: its use so far, against its limits. */
#pragma once

#include "common/records/facts.h"

/* Prints nothing if the job is not running, or its node has not spoken of it. */
void running_print(const struct job_facts *facts);

/* The same as JSON, or null. The caller owns it. */
json_t *running_json(const struct job_facts *facts);
