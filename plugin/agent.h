/* Runs our helper programs, under a deadline. What they say goes to slurmd's log. */
#pragma once

#include "common/agent_request.h"

/* If the agent fails, nothing in the answer is set. */
struct agent_answer agent_run(const struct agent_request *agent_request);

/* subject begins each line in the log. */
void agent_run_program(const char *path, const char *argument, const char *subject);
