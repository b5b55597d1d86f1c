/* The agent's side of rules/retry/driver.h: it carries out each step, and keeps the journal. */
#pragma once

#include "agent/job.h"

/* Sets job->retry to go on from what the journal has. */
void retry_take_up(struct job *job);

/*
 * For an attempt that has ended: gathers its evidence, and takes its retry to the end. The outcome
 * is the report's action. False if the controller is silent, and then job->due.controller_ms is
 * set.
 */
bool retry_go_on(struct job *job);

/* For one that is at its time limit, with job->facts just read: goes as far as the requeue. */
void retry_requeue_now(struct job *job);

/* For one that still runs, with job->facts just read: judges job->report as at its time limit. */
void retry_judge_at_limit(struct job *job);

/* The retry that job->report and job->verdict would get, by the options that it has or would. */
struct step_result retry_rehearse(struct job *job, struct action *plan);

/* Under mode=observe, for an attempt that has been judged: notes the retry that it would get. */
void retry_observe(struct job *job);

/*
 * Has a job with a checkpoint ended within its GraceTime? Then the epilog resumes it, unless Slurm
 * has: only Slurm's own requeue clears the flag by which it would call the last slice preempted
 * too.
 */
bool retry_awaits_preemption(const struct job *job);
