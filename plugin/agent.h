/* Runs our helper programs, under a deadline. What they say goes to slurmd's log. */
#pragma once

#include "common/errand.h"

void agent_run(const struct errand *errand);

/* subject begins each line in the log. patience_ms is added to the deadline. */
void agent_run_program(const char *path, const char *argument, const char *subject,
                       int64_t patience_ms);
