/*
 * What the job asked of Slurm and of the guard. The plugin writes what the node is told, and
 * rules/controller_facts.c adds what only the controller knows.
 */
#pragma once

#include "common/fields.h"
#include "common/options/guard.h"
#include "common/options/retry.h"

#define GRES_LIST_SIZE 128

/* Where a job may run. */
struct place {
    char partition[PLACE_NAME_SIZE];
    char qos[PLACE_NAME_SIZE];
    char constraint[512];
    char excluded[1024];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a path of members */
#define PLACE_FIELDS(owner, at)                                                 \
    TEXT_FIELD(owner, at.partition, ANYONE), TEXT_FIELD(owner, at.qos, ANYONE), \
        TEXT_FIELD(owner, at.constraint, ANYONE), TEXT_FIELD(owner, at.excluded, ANYONE)
/* NOLINTEND(bugprone-macro-parentheses) */

enum gres_scope {
    GRES_PER_NODE, /* --gres and --gpus-per-node */
    GRES_PER_JOB,  /* --gpus */
    GRES_PER_TASK,
    GRES_SCOPE_COUNT
};

/* As the controller writes them: "gres/gpu:a100:2,gres/fpga". */
struct gres_request {
    char lists[GRES_SCOPE_COUNT][GRES_LIST_SIZE];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a path of members */
#define GRES_FIELDS(prefix, owner, at)                                                            \
    FIELD_NAMED(prefix "gres_per_node", owner, at.lists[GRES_PER_NODE], FIELD_IS_TEXT, ANYONE),   \
        FIELD_NAMED(prefix "gres_per_job", owner, at.lists[GRES_PER_JOB], FIELD_IS_TEXT, ANYONE), \
        FIELD_NAMED(prefix "gres_per_task", owner, at.lists[GRES_PER_TASK], FIELD_IS_TEXT, ANYONE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Memory and CPUs are this node's share. */
struct job_request {
    char nodes[2048];
    struct place place;
    char required_nodes[128];
    char account[128];
    char reservation[128];
    struct gres_request gres;
    int64_t association_id;
    int64_t has_licenses; /* 1 if it holds any */
    int64_t tasks;
    int64_t mem_per_gpu; /* 1 if that is how it asked for memory */
    int64_t mem_per_gpu_mb;
    int64_t mem_mb;
    int64_t mem_per_cpu_mb;
    int64_t cpus;
    int64_t cpus_per_task;
    int64_t node_count;
    int64_t time_limit_s;       /* 0 for no limit */
    int64_t time_min_s;         /* with it, Slurm may shorten the limit for good */
    int64_t asked_time_s;       /* the limit before that; 0 for the partition's default */
    int64_t deadline_ms;        /* on the wall clock */
    int64_t warning_signal;     /* of --signal */
    int64_t warning_s;          /* before the limit */
    int64_t warns_script;       /* 1 if it has B: */
    int64_t slurm_polls_memory; /* 1 if the site has OverMemoryKill */
    int64_t slurm_polls_mapped; /* 1 if OverMemoryKill counts mapped files in full */
    int64_t slurm_cancels;      /* 1 if Slurm cancels a job whose steps together are over --mem */

    enum guard_mode guard_mode;
    char guard_flags[24]; /* as they follow the mode: ",per-task" */
    int64_t guard_mb;
    int64_t guard_is_auto;    /* 1 if that was asked for, whichever mode came to be in force */
    int64_t guard_fixed;      /* 1 if given as a size, which a larger --mem would not raise */
    int64_t guard_spares_job; /* 1 if some step's guard is not to stop the whole job */
    int64_t first_mem_mb;     /* as submitted: what such a size is a share of */
    int64_t jitter_ms;
    /* 1 if it is the site's, so that no message speaks of an option that was never given. */
    int64_t guard_is_default;
    int64_t stall_limit_is_default;
    int64_t has_options; /* 0 if the job and its steps gave none of ours */
};

extern const struct field request_fields[];

/* 0 where the job has no limit. */
int64_t request_amount(const struct job_request *request, enum resource resource);

/* The --mem-per-gpu that gives it that much on a node; 0 if it does not ask in that way. */
int64_t request_mem_per_gpu_mb(const struct job_request *request, int64_t node_mb);

/* The mode and the flags of its --mem-guard. */
struct guard_option request_guard(const struct job_request *request);

/* That option's value, with another size. */
struct guard_text request_guard_text(const struct job_request *request, int64_t size_mb);
