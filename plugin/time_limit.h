/* For a job with retries: sends the agent just before the time limit. See ERRAND_TIME_LIMIT. */
#pragma once

#include "plugin/task_page.h"

/* The page must outlive the step. */
void time_limit_arm(const struct errand *errand, const struct task_page *page);

/* In the worker. Returns the steady time of its next turn. */
int64_t time_limit_tick(void);
