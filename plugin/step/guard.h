/* --mem-guard on the node: works out a step's caps, tells the job, and sets them. */
#pragma once

#include "common/step_plan.h"
#include "plugin/precedence.h"

/* Sets the RETRYD_MEM_* variables too. */
void guard_plan(spank_t spank, const struct launch *launch, const struct request *request,
                struct guard *guard);

void guard_describe(const struct guard *guard, const struct request *request,
                    struct job_request *described);

/* The last thing that we do in a task. */
void guard_limit_task(spank_t spank, const struct guard *guard);
