/* Sees to it that a retried job starts at its begin time, and not minutes later. */
#pragma once

#include "agent/job.h"

/* After the change, and after the caller has been released. It may take a minute or two. */
void prompt_start(struct job *job);
