/* Adds a step's readings to its job's report, which other steps are adding to as well. Pure. */
#pragma once

#include "common/witness_map.h"
#include "plugin/launch.h"
#include "plugin/oom.h"
#include "plugin/usage.h"

/* What this step has added so far. All zeros at the start, but for last.time_ms. */
struct tally {
    struct usage last;
    int64_t most_mapped_kb;
    int64_t oom_kills;
    struct witness_entry witnessed;
};

void tally_usage(struct tally *tally, const struct usage *now, struct report *report);

/* These two take the step's counts so far, and follow tally_usage(). */
void tally_oom(struct tally *tally, struct oom_count count, const struct launch *launch,
               struct report *report);
void tally_witness(struct tally *tally, const struct witness_entry *entry, struct report *report);

/* The step has ended, and holds no memory any more. */
void tally_close(struct tally *tally, struct report *report);
