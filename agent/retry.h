/* Drives rules/retry/machine.c: carries out each step, and stores the state where it must be. */
#pragma once

#include "agent/job.h"
#include "rules/retry/plan.h"

/*
 * For an attempt that has ended: gathers its evidence, and takes job->retry to its end, however
 * long the controller is away. The outcome is the report's action. The caller holds the job's lock.
 */
void retry_finish(struct job *job);

/* Under mode=observe, for an attempt that has been judged: notes the retry that it would get. */
void retry_observe(struct job *job);

/* The parts of retry_finish(), for a caller that must stop in between. */
struct step_result retry_plan(struct job *job, struct action *plan);
void retry_advance(struct job *job, struct step_result result, const struct action *plan);
