#include "common/records/outcome.h"

const char *const slurm_state_names[STATE_COUNT] = {
    "",        "PENDING",   "RUNNING",   "SUSPENDED", "COMPLETED", "CANCELLED",     "FAILED",
    "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY", "REQUEUED",
};

#define NUMBER(member) NUMBER_FIELD(struct outcome, member)

const struct field outcome_fields[] = {
    NUMBER(end_ms),
    NUMBER(elapsed_s),
    NUMBER(exit_code),
    NUMBER(signal),
    WORD_FIELD(struct outcome, slurm_state, slurm_state_names),
    NUMBER(preempted),
    NUMBER(preempted_ms),
    NUMBER(never_started),
    NUMBER(had_no_task),
    NUMBER(is_unreported),
    NUMBER(has_heard_nodes),
    NUMBER(was_warned),
    TEXT_FIELD(struct outcome, failed_node),
    {NULL},
};
