/*
 * What explains a failure, and is gone once the process is: its ulimits, and the logs that it
 * writes. It reads only /proc, and opens none of the job's files.
 */
#pragma once

#include "agent/step/processes.h"
#include "common/records/usage.h"

void clues_collect(const struct pid_list *processes, const struct job_files *files, bool is_script,
                   struct job_usage *usage);
