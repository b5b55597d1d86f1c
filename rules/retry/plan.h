/* Works out the next attempt, asking the controller what it could run. Changes nothing. */
#pragma once

#include "common/agent_request.h"
#include "rules/retry/decide.h"

enum plan_outcome {
    PLAN_RETRY,
    PLAN_STOP,
    PLAN_NO_CONTROLLER
};

struct plan {
    struct next_attempt next;
    bool raises_siblings;
    int64_t over_time_s;
    struct error why_not;
};

/* owner is whose identity to ask with; NULL keeps ours. */
enum plan_outcome plan_retry(const struct report *report, const struct verdict *verdict,
                             const struct options *options, int64_t retries_used,
                             const struct agent_request *owner, struct plan *plan);
