/* Adds a step's readings to its job's report, which other steps are adding to as well. Pure. */
#pragma once

#include "plugin/launch.h"
#include "plugin/usage.h"

/* What this step has added so far. All zeros at the start. */
struct tally {
    struct usage last;
    int64_t most_mapped_kb;
    int64_t oom_kills;
};

void tally_usage(struct tally *tally, const struct usage *now, struct report *report);

/* kills is the step's count so far. */
void tally_oom_kills(struct tally *tally, int64_t kills, const struct launch *launch,
                     struct report *report);

/* The step has ended, and holds no memory any more. */
void tally_close(struct tally *tally, struct report *report);
