/* Runs our helper programs, under a deadline. What they say goes to slurmd's log. */
#pragma once

#include "common/errand.h"

/* If the agent fails, nothing in the answer is set. */
struct errand_answer agent_run(const struct errand *errand);

/* subject begins each line in the log. */
void agent_run_program(const char *path, const char *argument, const char *subject);
