/* `retryd why` for people to read: the verdict, then the evidence, then what to ask for. */
#pragma once

#include "cli/jobs.h"
#include "common/records/report.h"

void explain_job(const json_t *job);

/* What differs from the last success, after a blank line; or nothing. */
void explain_changes(const struct report *report);
