#include "common/records/outcome.h"

const char *const slurm_state_names[STATE_COUNT] = {
    "",        "PENDING",   "RUNNING",   "SUSPENDED", "COMPLETED", "CANCELLED",     "FAILED",
    "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY", "REQUEUED",
};

#define NUMBER(member, ...) NUMBER_FIELD(struct outcome, member, __VA_ARGS__)

const struct field outcome_fields[] = {
    NUMBER(end_ms, ANYONE),
    NUMBER(elapsed_s, ANYONE),
    NUMBER(exit_code, ANYONE),
    NUMBER(signal, ANYONE),
    WORD_FIELD(struct outcome, slurm_state, slurm_state_names, ANYONE),
    NUMBER(preempted, ANYONE),
    NUMBER(preempted_ms, ANYONE),
    NUMBER(never_started, ANYONE),
    NUMBER(had_no_task, ANYONE),
    NUMBER(is_unreported, ANYONE),
    NUMBER(has_heard_nodes, ANYONE),
    NUMBER(was_warned, ANYONE),
    TEXT_FIELD(struct outcome, failed_node, ANYONE),
    NUMBER(extended_s, ANYONE),
    TEXT_FIELD(struct outcome, not_extended, ANYONE),
    {NULL},
};
