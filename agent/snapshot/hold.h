/*
 * Keeps a job still for its snapshot: slowed down at its memory cap, and then stopped. If the agent
 * dies, a process that waits for just that lets the job go on.
 */
#pragma once

#include "agent/step/state.h"

/* cap_mb may be UNSET. Returns a descriptor, or -1. The job is let go once that is closed. */
int hold_begin(const struct step *step, int64_t cap_mb);

/* Is its real use, without file cache, at the cap? */
bool hold_is_at_cap(const struct step *step, int64_t cap_mb);

/* The job's own processes, without those of retryd-restore. */
struct pid_list hold_list_processes(const struct step *step);

bool hold_has_stopped(const struct pid_list *processes);

/* Stops them all, and gives them their memory back. The caller frees the list. */
bool hold_stop(const struct step *step, struct pid_list *processes, struct error *error);
