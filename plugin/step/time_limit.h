/* For a job with retries: sends the agent just before the time limit. See AGENT_TIME_LIMIT. */
#pragma once

#include "plugin/task/task_page.h"

/* The page must outlive the step. */
void time_limit_arm(const struct agent_request *agent_request, const struct task_page *page);

/* In the worker. Returns the steady time of its next turn. */
int64_t time_limit_tick(void);
