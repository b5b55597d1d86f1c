/* Samples a step into the ledger, and stops it when the guard or a stall says so. */
#pragma once

#include "plugin/guard.h"

/* How soon a guarded step notices a kill, or another step's call to stop. */
#define WATCH_GUARD_TICK_MS 200

/* The arguments must outlive the step. ledger_fd may be -1: the guard works all the same. */
void watch_start(const struct launch *launch, const struct request *request,
                 const struct guard *guard, int ledger_fd);

/* Before the task runs. Sets the cgroup mode's caps, and fails only if it cannot. */
bool watch_add_task(pid_t pid, struct error *error);
void watch_remove_task(pid_t pid);

/* Takes the last reading, while the cgroup still exists. */
void watch_finish(void);

/* Once Slurm has ended the step's processes. */
void watch_clean_up(void);

/* A kill for memory, a death by a refused allocation, or a stall. */
bool watch_saw_failure(void);

/* What this step found must be stopped. Its own processes have been killed already. */
enum stop_scope watch_stop_scope(void);
