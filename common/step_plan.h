/* What the plugin has worked out for a step, and the agent is to carry out. A truth is 0 or 1. */
#pragma once

#include "common/fields.h"
#include "common/options/guard.h"
#include "common/options/job_path.h"
#include "common/owner.h"
#include "common/secrets.h"

#include <limits.h>

#define CGROUP_PATH_SIZE 1024

enum stop_scope {
    STOP_NOTHING,
    STOP_STEP,
    STOP_JOB
};

/* Each may be UNSET. */
struct memory_caps {
    int64_t job_mb; /* for all of the job's processes on this node */
    int64_t step_mb;
    int64_t task_mb; /* in the kernel's guard, for each process */
};

struct guard {
    enum guard_mode mode;      /* that is in force */
    int64_t is_auto;           /* with GUARD_ULIMIT, the limit is a soft one that the agent moves */
    int64_t is_own;            /* and not the site's default */
    int64_t limit_mb;          /* UNSET if there is no cap */
    struct memory_caps cgroup; /* for the cgroup mode */
    struct memory_caps kernel; /* for the auto mode */
    enum stop_scope stops;     /* when a process of this step dies for memory */
};

/* The --signal of a batch job. */
struct warning {
    int64_t signal;
    int64_t lead_s;        /* before the time limit */
    int64_t is_for_script; /* and not for its steps */
    int64_t is_ours;       /* sbatch has told Slurm not to send it */
};

struct step_plan {
    char name[16];
    char program[64];
    int64_t is_batch;
    int64_t ends_job;   /* its end on this node is the job's end */
    int64_t has_script; /* its job has one, here or on another node */
    int64_t is_heterogeneous;
    int64_t node_count;
    int64_t job_node_count;
    int64_t step_id;
    int64_t job_mem_mb;
    int64_t step_mem_mb;
    int64_t gpus; /* a bit for each */

    struct guard guard;
    int64_t job_is_guarded;
    int64_t has_witness;
    int64_t slurm_limits_vmem;     /* VSizeFactor */
    char cgroup[CGROUP_PATH_SIZE]; /* as an earlier agent found it */

    int64_t job_idle_ms;  /* the job's --stall-limit on CPU and I/O */
    int64_t step_idle_ms; /* and the step's */
    int64_t still_ms;     /* the job's on its own signs of life */
    char still_signs[80];
    struct warning warning;
    int64_t takes_snapshots;
    int64_t expects_snapshot; /* the history says that the attempt before was saved */

    int64_t is_off; /* the site has mode=off, and only the warning is left to us */
    char
        plugstack[PATH_MAX]; /* where the site could switch off a limit or delay that is in force */
};

extern const struct field step_plan_fields[];

bool guard_has_rlimit(const struct guard *guard);

/* And does not only have the kernel kill. */
bool guard_refuses_memory(const struct guard *guard);

bool step_needs_cgroup(const struct step_plan *plan);

/* Is AGENT_STEP_ENDED still to come after its last task has ended? */
bool step_outlasts_tasks(const struct step_plan *plan);

/* One of a batch job's output files, and where this attempt began in it. */
struct output_file {
    char path[PATH_MAX];
    int64_t inode;
    int64_t start;
};

/* The job's files that we look at, and as whom. */
struct job_files {
    struct owner owner;
    struct output_file outputs[2];  /* stderr, then stdout if it is another file */
    struct secrets secrets;         /* never stored */
    char folder[JOB_PATH_SIZE];     /* in which the script starts */
    char yields[4 * JOB_PATH_SIZE]; /* one on each line */
    int64_t shares_yields;          /* 1 if the other tasks of its array have one of those too */
    char checkpoint[JOB_PATH_SIZE];
    char snapshot[JOB_PATH_SIZE + 64]; /* its folder */
    char named_files[1024]; /* the programs and settings that its script names, one on each line */
    char watched_file[JOB_PATH_SIZE]; /* by --stall-limit */
    int64_t watches_output;
    int64_t tells_failure; /* in the job's stderr, if those cannot be looked at */
};

extern const struct field job_files_fields[];

/*
 * Memory that the agent shares with a step's tasks until they exec, for what only a task can see. A
 * task runs as the job's owner, so what it writes here is not trusted to be well formed.
 */
struct task_page {
    _Atomic int64_t cancellable_tasks;
    _Atomic bool is_adopted;      /* Slurm and the agent have taken the first task in */
    _Atomic bool is_switched_off; /* the one word from the agent to the tasks */
    int64_t jitter_ms;
    _Atomic int64_t restart_count;
    int64_t end_s; /* when the time limit is reached, where Slurm tells the task */
    struct output_file outputs[2];
    _Atomic bool has_outputs; /* for good */
    int64_t inherited_restart_count;
    /* From retryd-restore. */
    _Atomic bool is_restored;
    char restore_failure[300];
};

/* A task has this name while it waits out its delay. */
#define JITTER_PROCESS_NAME "retryd-jitter"
