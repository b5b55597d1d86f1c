/* What an attempt asked for and used, and what mode=observe would have done to it. Pure. */
#pragma once

#include "common/reasons.h"
#include "common/records/report.h"

/* Each is summed over attempts. The order is that of the summary's answer, so only add at the end.
 */
enum cost {
    /* Of attempts that were measured and did not fail, as a failure's whole run is waste already.
     */
    COST_ASKED_CORE_S,
    COST_UNUSED_CORE_S,
    COST_ASKED_MB_S,
    COST_UNUSED_MB_S,
    COST_ASKED_TIME_S,
    COST_UNUSED_TIME_S,
    /* These count attempts, but for the last. */
    COST_OBSERVED,
    COST_WOULD_RETRY,
    COST_WOULD_STOP,
    COST_WOULD_REFUSE,
    COST_WOULD_HARM, /* it succeeded, and would have been stopped or refused memory */
    COST_WOULD_SAVE_CORE_S,
    /* What is taken off the failures, and off their waste. */
    COST_RESUMED,
    COST_CHECKPOINTED_CORE_S,
    /* Of the GPUs that were sampled, whether or not the job failed. */
    COST_GPU_S,
    COST_IDLE_GPU_S,
    /* Under mode=observe: timeouts that max-extend would have let run on, and their work. */
    COST_WOULD_EXTEND,
    COST_WOULD_KEEP_CORE_S,
    COST_COUNT
};

extern const char *const cost_names[COST_COUNT];

struct costs {
    int64_t amounts[COST_COUNT];
};

struct costs costs_of(const struct report *report, enum reason reason);

/* Its CPUs times its run time. */
int64_t core_seconds(const struct report *report);

/* The CPU time that it used on its busiest node, or UNSET. */
int64_t cpu_seconds(const struct report *report);
