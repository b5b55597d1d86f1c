/*
 * What the plugin or the daemon asks of retryd-agent. Anything that can block or needs libslurm
 * runs there, and never in slurmstepd. A job that was running during an upgrade sends its own
 * release's requests to the new agent, so the keys and the words never change.
 */
#pragma once

#include "common/fields.h"
#include "common/options/rate.h"
#include "common/owner.h"
#include "common/records/checkpoint.h"
#include "common/records/request.h"
#include "common/secrets.h"

#include <limits.h>

/* The request is JSON in this variable. In an argument, ps would show its paths to every user. */
#define AGENT_REQUEST_VARIABLE "RETRYD_REQUEST"
/* For AGENT_NODE_FAILURE: the attempt's report. */
#define AGENT_REPORT_VARIABLE "RETRYD_REPORT"
/* The agent finds the job's stderr on this descriptor. Its own goes to the caller's log. */
#define AGENT_JOB_STDERR_FD 3

enum agent_verb {
    AGENT_NOTHING,
    AGENT_STEP_START,   /* answer with what the earlier attempts and the hub say */
    AGENT_DESCRIBE,     /* answer with the time limit, the memory and the GRES */
    AGENT_SHARE,        /* give the hub what this node has seen so far */
    AGENT_STALL,        /* the script's node has been idle for the stall limit: have the others? */
    AGENT_STOP,         /* end the job, or just step_id, on every node */
    AGENT_EXPLAIN,      /* tell the user about a step's failure, though the job goes on */
    AGENT_TIME_LIMIT,   /* a job with retries may have reached its time limit */
    AGENT_CLOSE,        /* the script has ended: complete the report, retry, and tell the user */
    AGENT_EPILOG,       /* the job has ended: do what no step has settled */
    AGENT_RESUME,       /* finish the stored retries that no agent is working on */
    AGENT_NODE_FAILURE, /* on the hub: retry an attempt whose node cannot */
    AGENT_LOOK_FOR_CRASH, /* in the output of a job that has succeeded */
    AGENT_MOVE_LIMITS,    /* of these processes, as their owner: see common/data_limit.h */
    AGENT_FIRST_LOOK,     /* at the checkpoint, before the script starts */
    AGENT_LOOK_AT_FILES,  /* at that and at what --stall-limit watches, while it runs */
    AGENT_SAMPLE_GPUS,    /* until the job ends */
    AGENT_WARN,           /* send the signal of --signal, if it is due */
    AGENT_VERB_COUNT
};

extern const char *const agent_verb_names[AGENT_VERB_COUNT];

#define AGENT_SHARES_PER_STALL_LIMIT 4
/* Slurm counts in whole seconds, so a job that ends within this long of its limit is in time. */
#define AGENT_TIME_LIMIT_LAG_MS 1000

/* One of a batch job's output files, and where this attempt began in it. */
struct output_file {
    char path[PATH_MAX];
    int64_t inode;
    int64_t start;
};

struct warning {
    int64_t signal;
    int64_t lead_s;        /* before the time limit */
    int64_t is_for_script; /* and not for its steps */
};

struct agent_request {
    enum agent_verb verb;
    int64_t job_id;
    int64_t step_id;
    int64_t deadline_ms;     /* on the steady clock: when the caller stops waiting */
    int64_t ended_by_itself; /* 1 if Slurm never signalled the script */
    int64_t is_part;         /* 1 on one of a job's several nodes, where no script runs */
    int64_t has_script;      /* 1 if that job has one, on another node */
    int64_t stall_limit_ms;
    int64_t submission;      /* whose history to read */
    int64_t array_job_id;    /* whose other tasks may have raised this one */
    struct rate_option rate; /* at which to book a start */
    int64_t longest_wait_ms;
    struct warning warning;
    int64_t cap_mb;
    int64_t pids[64];
    int64_t limits_mb[64]; /* 0 for none */
    struct owner owner;
    struct output_file outputs[2]; /* stderr, then stdout if it is another file */
    struct secrets secrets;        /* never stored */
    char checkpoint[JOB_PATH_SIZE];
    char watched_file[JOB_PATH_SIZE];
    int64_t watches_output;
    int64_t tells_failure;      /* 1 to say so in the job's stderr if they cannot be looked at */
    char config_path[PATH_MAX]; /* the daemon's; "" for the installed one */
};

extern const struct field agent_request_fields[];

void agent_request_init(struct agent_request *request, enum agent_verb verb, int64_t job_id);

/* The agent's answer: the line of its output that begins with a brace. */
struct agent_answer {
    int64_t time_limit_s; /* 0 for none */
    int64_t mem_mb;       /* on each node; 0 if it asked for none */
    int64_t mem_per_cpu_mb;
    struct gres_request gres;
    int64_t come_back_ms; /* on the wall clock: when to send this request again */
    int64_t is_stalled;
    int64_t runs_again; /* 1 if the epilog that asks is of an earlier attempt */

    int64_t shows_nothing; /* 1 if the output has no sign of a crash */
    int64_t has_hub;
    int64_t slot_wait_ms; /* UNSET if no start was booked */
    int64_t slot_is_far;  /* 1 if that is because the wait would be too long */

    struct listing listing; /* of the checkpoint */
    int64_t signs_digest;   /* it changes with anything that --stall-limit watches */
    char failure[200];      /* why a look failed */

    /* From the job's earlier attempts. */
    struct earlier_slices slices;
    int64_t has_heard_hub; /* 1 if so, and then none is missing */
    int64_t free_restarts;
    int64_t failed_launches;   /* restarts before which no script ran */
    int64_t last_used_retry;   /* 0 if that restart was not ours */
    int64_t last_time_limit_s; /* that a retry asked for */
    int64_t last_restart_count;
    char last_reason[16];
    char last_hint[32];
    int64_t watches; /* 1 if a retry has changed the guard to watch */
    int64_t first_restart_count;
    int64_t first_mem_mb;
    char first_excluded[1024];
};

extern const struct field agent_answer_fields[];
