/* For a job with retries: sends the agent at the time limit, or once Slurm ends the job. See
 * AGENT_TIME_LIMIT. */
#pragma once

#include "plugin/task/task_page.h"

/* The page must outlive the step. */
void time_limit_arm(const struct agent_request *agent_request, const struct task_page *page);

/* In the sampler's thread. Returns the steady time at which to call it again. */
int64_t time_limit_tick(void);
