/* Adds a step's readings to its job's report, which other steps are adding to as well. Pure. */
#pragma once

#include "agent/step/oom.h"
#include "agent/step/usage.h"
#include "bpf/witness_map.h"
#include "common/records/report.h"
#include "common/records/usage.h"
#include "common/step_plan.h"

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

/*
 * Notes the job's first srun step to fail. status is as wait() gives it. A grep that finds nothing,
 * or a step that was killed, has not failed.
 */
void failed_step_record(const struct step_plan *plan, int status, struct job_usage *usage);
