/*
 * The requests that a retry makes of the controller.
 *
 * Root makes a change in the owner's name, as `scontrol --uid` does. The owner's limits and the
 * site's filter then bind it as if the owner had sent it, but it takes nothing of the owner's
 * allowance under rl_enable. slurm/alloc_nodes.h has the one exception.
 *
 * The job is never held, so no failure can leave it so, and an owner's own hold is never released.
 * It cannot start before the change: it is still completing, and Slurm delays a requeued job.
 */
#pragma once

#include "common/records/report.h"
#include "common/records/retry.h"

/* Carries out the retry's step, which is neither RETRY_PLAN nor RETRY_DONE. A look sets the facts.
 */
struct step_result requeue_take_step(const struct retry *retry, const struct report *attempt,
                                     struct job_facts *facts);

/* Changes one job. An empty change has the controller run its scheduler. */
struct step_result requeue_change(int64_t job_id, const struct job_change *change);

/* Raises a running job's time limit. The caller has checked that its owner could have had it. */
struct step_result requeue_extend(const struct job_identity *job, int64_t from_s, int64_t to_s);

/* Changes the tasks, such as "3,5-9", in one request. True only if it changed them all. */
bool requeue_change_tasks(int64_t array_job_id, const char *tasks, const struct job_change *change);

struct step_result requeue_cancel_tasks(int64_t array_job_id, const char *tasks);

/* Gives the change to the array's waiting tasks that have less. True if any got it. */
bool requeue_raise_siblings(const struct job_identity *job, const struct job_change *change);
