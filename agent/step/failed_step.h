/* An srun step that has failed, which its job's script may well go on to ignore. */
#pragma once

#include "common/records/usage.h"
#include "common/step_plan.h"

/* Keeps the first. status is as wait() gives it. A grep that finds nothing, or a step that was
 * killed, has not failed. */
void failed_step_record(const struct step_plan *plan, int status, struct job_usage *usage);
