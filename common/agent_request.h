/*
 * What the plugin, or the daemon, tells an attempt's agent, and what the agent answers. Each is one
 * JSON object in one packet, on a connection of its own. Any of them is safe to repeat.
 */
#pragma once

#include "common/config.h"
#include "common/options/rate.h"
#include "common/records/checkpoint.h"
#include "common/records/identity.h"
#include "common/records/request.h"
#include "common/step_plan.h"

enum agent_verb {
    AGENT_NOTHING,
    AGENT_ASK,          /* what a step must know before it can begin */
    AGENT_STEP_BEGINS,  /* with the keys "step", "files" and "report", and the task page */
    AGENT_TASK_BEGINS,  /* it has been forked, and is held until the answer */
    AGENT_TASK_ENDED,   /* the last one has the step's status */
    AGENT_STEP_ENDED,   /* Slurm has ended its processes, and the controller has not heard yet */
    AGENT_EPILOG,       /* the job is leaving this node */
    AGENT_RECOVER,      /* start an agent on each journal that has none */
    AGENT_NODE_FAILURE, /* on the hub: retry the attempt in "report", as its node cannot */
    AGENT_VERB_COUNT
};

struct question {
    int64_t submission;      /* whose earlier attempts to read */
    int64_t array_job_id;    /* whose other tasks may have raised this one */
    struct rate_option rate; /* at which to book a start */
    int64_t longest_wait_ms;
    int64_t asks_controller; /* 1 for the job's time limit, memory and GRES */
    int64_t claims_delay;    /* 1 if it would wait, unless another step of the allocation has */
};

struct agent_request {
    enum agent_verb verb;
    int64_t job_id;
    int64_t uid;
    int64_t start_ms;       /* of the attempt, once an agent has said it */
    int64_t begins_attempt; /* 1 if no step can have come before this one */
    int64_t deadline_ms;    /* on the steady clock: when the caller stops waiting */
    int64_t stepd_pid;      /* which stands for the step */
    int64_t task_pid;
    int64_t status;        /* as wait() gives it, once all of the step's tasks have ended */
    int64_t ended_peak_kb; /* the most that a process of those had resident */
    int64_t had_no_task;   /* 1 if slurmstepd gave up before it could fork one */
    struct question question;
    char node[NODE_NAME_SIZE];
    char nodes[1024];           /* of the job, in the epilog */
    char config_path[PATH_MAX]; /* the daemon's; "" for the installed one */
};

extern const struct field agent_request_fields[];

void agent_request_init(struct agent_request *request, enum agent_verb verb, int64_t job_id);

struct agent_answer {
    int64_t start_ms;
    int64_t needs_step; /* 1 from an agent that is new, and has not heard AGENT_STEP_BEGINS */
    char cgroup[CGROUP_PATH_SIZE]; /* of the task, which nobody can find once that has ended */
    int64_t checkpoint_files;
    int64_t has_snapshot; /* 1 if that is to be restored in place of the script */
    char failure[200];    /* why the checkpoint could not be looked at */

    int64_t time_limit_s; /* 0 for none */
    int64_t mem_mb;       /* on each node; 0 if it asked for none */
    int64_t mem_per_cpu_mb;
    struct gres_request gres;

    int64_t has_had_delay;
    int64_t has_hub;
    int64_t slot_wait_ms; /* UNSET if no start was booked */
    int64_t slot_is_far;  /* 1 if that is because the wait would be too long */

    /* From the job's earlier attempts. */
    struct earlier_slices slices;
    int64_t has_heard_hub; /* 1 if so, and then none is missing */
    int64_t free_restarts;
    int64_t failed_launches;   /* restarts before which no script ran */
    int64_t last_used_retry;   /* 0 if that restart was not ours */
    int64_t last_time_limit_s; /* that a retry asked for */
    int64_t last_restart_count;
    int64_t last_was_saved; /* 1 if that attempt was requeued with a snapshot */
    char last_reason[16];
    char last_hint[32];
    int64_t watches; /* 1 if a retry has changed the guard to watch */
    int64_t first_restart_count;
    int64_t first_mem_mb;
    char first_excluded[1024];
};

extern const struct field agent_answer_fields[];
