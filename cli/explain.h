/* `retryd why` for people to read: the verdict, then the evidence, then what to ask for. */
#pragma once

#include "cli/jobs.h"
#include "common/records/report.h"

void explain_job(const json_t *job, bool is_whole);

/* What differs from the last success, after a blank line; or nothing. */
void explain_changes(const struct report *report, bool is_whole);

/* The path of its stderr, or else its stdout; "" unless it failed, and the viewer may see it. */
const char *log_of(const struct report *report);
