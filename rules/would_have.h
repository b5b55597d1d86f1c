/* What we would have done to a job that ran under mode=observe. Pure. */
#pragma once

#include "common/records/report.h"

struct would_have {
    bool refused_memory; /* it went over the guard's cap */
    bool stopped;        /* at a kill for memory, or at the stall limit */
    bool retried;
    bool extended;   /* at its time limit, and nothing shows that this would not have been enough */
    int64_t saved_s; /* how long it ran on after it would have been stopped */
};

struct would_have would_have(const struct report *report);

/* The same in sentences, in an array that the caller owns. */
json_t *would_have_sentences(const struct report *report);
