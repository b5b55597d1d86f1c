/* The one loop that runs rules/retry/machine.h, for the agent and for `retryd retry` alike. */
#pragma once

#include "common/records/report.h"
#include "common/records/retry.h"

struct retry_driver {
    struct retry *retry;
    struct report *attempt; /* whose action follows the retry's */
    const struct job_facts *facts;
    /* Carries out retry->step. A look sets the facts, and RETRY_PLAN sets the plan. */
    struct step_result (*take_step)(void *context, struct action *plan);
    /* Before a step that cannot be undone. It may lengthen a new plan's delay. May be NULL. */
    void (*store)(void *context, bool has_new_plan);
    void *context;
};

/* Goes on until that step, or the end. False if the controller was silent: call it again later. */
bool retry_drive(const struct retry_driver *driver, enum retry_step until, struct error *silence);
