/* Signals a step's processes, and never one that has only come to have one of their pids. */
#pragma once

#include "plugin/step/processes.h"

/* All are stopped first, so that no shell sees its child die and goes on to its next line. */
void signal_step(const struct cgroup *cgroup, const struct pid_list *tasks, int signal);
