/*
 * Puts a job back in the queue and changes it, as its owner: what root changes escapes the
 * accounting limits. In each, owner is whose identity to take; NULL keeps ours.
 *
 * The job is never held, so no failure can leave it so, and an owner's own hold is never released.
 * It cannot start before the change: it is still completing, and Slurm delays a requeued job.
 */
#pragma once

#include "common/agent_request.h"
#include "common/records/report.h"

/* True only if Slurm says that it could never run such a job. */
bool requeue_would_be_refused(const struct report *report, const struct next_attempt *next,
                              const struct agent_request *owner, struct error *refusal);

enum requeue_outcome {
    REQUEUE_DONE,
    REQUEUE_REFUSED, /* the error says why, to follow "not retried: " */
    REQUEUE_NO_ANSWER,
};

/*
 * Safe to repeat. While the job still runs, Slurm requeues it only if it is running at that very
 * moment, so no scancel is lost.
 */
enum requeue_outcome requeue_job(const struct report *report, const struct agent_request *owner,
                                 struct error *error);

/* Safe to repeat. */
enum requeue_outcome requeue_apply(const struct report *report, const struct next_attempt *next,
                                   const struct agent_request *owner, struct error *error);

/* Gives the same to the array's waiting tasks that have less. *raised counts Slurm's records of
 * them. */
bool requeue_raise_siblings(const struct report *report, const struct next_attempt *next,
                            const struct agent_request *owner, int64_t *raised,
                            struct error *error);
