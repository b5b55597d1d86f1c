/* Adds a step's readings to its job's report, which other steps are adding to as well. Pure. */
#pragma once

#include "agent/step/oom.h"
#include "agent/step/usage.h"
#include "bpf/witness_map.h"
#include "common/records/report.h"

/* What this step has added so far. All zeros at the start, but for last.time_ms. */
struct accumulated {
    struct usage last;
    int64_t most_mapped_kb;
    int64_t oom_kills;
    struct witness_entry witnessed;
};

void accumulate_usage(struct accumulated *accumulated, const struct usage *now,
                      struct report *report);

/* These two take the step's counts so far, and follow accumulate_usage(). */
void accumulate_oom(struct accumulated *accumulated, struct oom_count count,
                    const struct step_plan *plan, struct report *report);
void accumulate_witness(struct accumulated *accumulated, const struct witness_entry *entry,
                        struct report *report);

/* The step has ended, and holds no memory any more. */
void accumulate_close(struct accumulated *accumulated, struct report *report);
