/* Signals a step's processes, and never one that has only come to have one of their pids. */
#pragma once

#include "agent/step/processes.h"

/* All are stopped first, so that no shell sees its child die and goes on to its next line. */
void signal_step(const struct cgroup *cgroup, const struct pid_list *tasks, int signal);

/* Any further process is signalled by its pid. */
#define PIDFDS_MAX 256

/* Processes that may outlive their step's tasks. All zeros is none. */
struct held_processes {
    size_t count;
    int pidfds[PIDFDS_MAX];
};

/* The same with SIGTERM, and it keeps hold of them. */
void signal_step_to_end(const struct cgroup *cgroup, const struct pid_list *tasks,
                        struct held_processes *held);

bool signal_held_have_ended(const struct held_processes *held);

/* Kills those that are left, and lets go of them all. */
void signal_kill_held(struct held_processes *held);
