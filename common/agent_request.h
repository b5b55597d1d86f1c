/*
 * What the plugin asks of retryd-agent. Anything that can block or needs libslurm runs there, in a
 * process that can be killed, and never in slurmstepd.
 */
#pragma once

#include "common/fields.h"
#include "common/options/rate.h"

#include <limits.h>

/* The agent finds the job's stderr on this descriptor. Its own goes to slurmd's log. */
#define AGENT_JOB_STDERR_FD 3

/* As a step starts: answer with what the earlier attempts and the hub say. */
#define AGENT_STEP_START "brief"
/* Answer with the time limit. */
#define AGENT_DESCRIBE "describe"
/* Give the hub what this node has seen so far, for the script's node to ask for. */
#define AGENT_SHARE "share"
#define AGENT_SHARES_PER_STALL_LIMIT 4
/* The script's node has been idle for the stall limit: have the others? */
#define AGENT_STALL "stall"
/* End the job, or just step_id, on every node. */
#define AGENT_STOP "stop"
/* Tell the user about a step's failure, though the job goes on. */
#define AGENT_EXPLAIN "explain"
/* A job with retries may be about to reach its time limit: this long before it. */
#define AGENT_TIME_LIMIT "time-limit"
#define AGENT_TIME_LIMIT_LEAD_MS 1000
/* The script has ended: complete the report, tell the user, and deliver it. */
#define AGENT_CLOSE "close"
/* The job has ended: deliver the report, which no step has settled. */
#define AGENT_EPILOG "epilog"

/* A job with retries outlasts a restart of the controller. */
#define AGENT_RETRY_PATIENCE_MS (100 * SECOND_MS)

/* One of a batch job's output files, and where this attempt began in it. */
struct output_file {
    char path[PATH_MAX];
    int64_t inode;
    int64_t start;
};

struct agent_request {
    char verb[16];
    int64_t job_id;
    int64_t step_id;
    int64_t timeout_ms; /* with a controller that does not answer */
    int64_t is_part;    /* 1 on one of a job's several nodes, where no script runs */
    int64_t has_script; /* 1 if that job has one, on another node */
    int64_t stall_limit_ms;
    int64_t submission;      /* whose history to read */
    int64_t array_job_id;    /* whose other tasks may have raised this one */
    struct rate_option rate; /* at which to book a start */
    int64_t longest_wait_ms;
    int64_t uid;
    int64_t gid;
    int64_t groups[1024];
    struct output_file outputs[2]; /* stderr, then stdout if it is another file */
};

void agent_request_init(struct agent_request *agent_request, const char *verb, int64_t job_id);

/* As one argument of a command line. The caller frees it. */
char *agent_request_encode(const struct agent_request *agent_request);
bool agent_request_decode(const char *text, struct agent_request *agent_request,
                          struct error *error);

/* The agent's answer: the line of its output that begins with a brace. */
struct agent_answer {
    int64_t time_limit_s; /* 0 for none */
    int64_t come_back_ms; /* on the wall clock: when to send this request again */
    int64_t is_stalled;

    int64_t has_hub;
    int64_t slot_wait_ms; /* UNSET if no start was booked */
    int64_t slot_is_far;  /* 1 if that is because the wait would be too long */

    /* From the job's earlier attempts. */
    int64_t preemptions;
    int64_t last_restart_count;
    char last_reason[16];
    int64_t first_restart_count;
    int64_t first_mem_mb;
    char first_excluded[1024];
};

extern const struct field agent_answer_fields[];
