/* `retryd why` for people to read: the verdict, then the evidence, then what to ask for. */
#pragma once

#include "cli/jobs.h"

void explain_job(const json_t *job);

/* Sums up the tasks of an array by reason. */
void explain_array(const json_t *jobs);

/* The commonest reason among the jobs that failed, or OK if none did. */
enum reason explain_overall_reason(const json_t *jobs);
