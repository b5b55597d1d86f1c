/* Sees to it that a retried job starts at its begin time, and not minutes later. */
#pragma once

#include "agent/job.h"

/* Once its change has been made. */
void prompt_start_arm(struct job *job);

/* A duty. */
int64_t prompt_start(struct job *job);
