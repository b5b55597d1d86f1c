/* --start-jitter on the node: draws the delay, and waits in a way that scancel can end. */
#pragma once

#include "common/step_plan.h"
#include "plugin/precedence.h"

/* Does this step wait? An allocation waits once. */
bool jitter_claim(const struct launch *launch, const struct request *request);

/* Must the controller be asked for the time limit? Tasks are told it from Slurm 23.02 on. */
bool jitter_needs_controller(const struct request *request);

/* The rest are called in the task, and this one first of all. */
void jitter_become_cancellable(void);

/*
 * time_limit_s is the controller's answer: 0 for no limit, UNSET for none. slot_ms is from
 * rate_take_answer().
 */
int64_t jitter_draw_ms(spank_t spank, const struct launch *launch, const struct request *request,
                       int64_t time_limit_s, int64_t slot_ms);

/* Ends early if the page, which may be NULL, says that the site has switched us off. */
void jitter_wait(spank_t spank, int64_t delay_ms, const struct task_page *page);
