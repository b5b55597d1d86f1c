/* --stall-limit while a step runs: notices that it makes no progress, and stops it. */
#pragma once

#include "agent/job.h"
#include "agent/step/state.h"

/* With each reading but the last, before that is added to the step's. */
void stall_limit_enforce(struct job *job, struct step *step, const struct usage *now);

/* With the last. Leaves word of what its processes were doing, if a stall may have ended it. */
void stall_limit_finish(struct job *job, const struct step *step);
