/* --mem-guard while a step runs: its caps in the kernel and in cgroups, and stopping it. */
#pragma once

#include "agent/job.h"
#include "agent/step/state.h"

/* Before each task runs. Each is false if a cap could not be set, and job->error then says why. */
bool guard_cap_cgroup(struct job *job, struct step *step, pid_t task);
bool guard_add_task(struct job *job, struct step *step, pid_t task);

/* Between those two, for the first task. */
void guard_start(struct job *job, struct step *step);

/* After such a failure: the job runs without a cap, and is told so on that descriptor. */
void guard_give_up(struct job *job, struct step *step, int stderr_fd);

/* Notices a process that has died for memory, and what that is to stop. True if it is news. */
bool guard_check(struct job *job, struct step *step, bool is_last);

/* Returns when it is next due. */
int64_t guard_tick(struct job *job, struct step *step);

/* After the last sample. */
void guard_finish(struct job *job, struct step *step);
