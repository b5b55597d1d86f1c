/* Notes which programs a job runs, in which environment, and the largest file that they read. */
#pragma once

#include "agent/step/processes.h"
#include "common/records/setup.h"

void programs_collect(const struct pid_list *processes, int64_t owner_uid, struct job_setup *setup);
