/*
 * What the plugin asks of retryd-agent. Anything that can block or needs libslurm runs there, in a
 * process that can be killed, and never in slurmstepd.
 */
#pragma once

#include "common/fields.h"

#include <limits.h>

/* The agent finds the job's stderr on this descriptor. Its own goes to slurmd's log. */
#define ERRAND_JOB_STDERR_FD 3

/* Copy what the controller knows of the job into the ledger. */
#define ERRAND_DESCRIBE "describe"
/* End the job, or just step_id, on every node. */
#define ERRAND_STOP "stop"
/* Tell the user about a step's failure, though the job goes on. */
#define ERRAND_EXPLAIN "explain"
/* A job with retries may be about to reach its time limit: this long before it. */
#define ERRAND_TIME_LIMIT "time-limit"
#define ERRAND_TIME_LIMIT_LEAD_MS 1000
/* The script has ended: complete the report, tell the user, and deliver it. */
#define ERRAND_CLOSE "close"
/* The job has ended: deliver the report, which no step has settled. */
#define ERRAND_EPILOG "epilog"

/* A job with retries outlasts a restart of the controller. */
#define ERRAND_RETRY_PATIENCE_MS (100 * SECOND_MS)

/* One of a batch job's output files, and where this attempt began in it. */
struct output_file {
    char path[PATH_MAX];
    int64_t inode;
    int64_t start;
};

struct errand {
    char verb[16];
    int64_t job_id;
    int64_t step_id;
    int64_t patience_ms; /* with a controller that does not answer */
    int64_t uid;
    int64_t gid;
    int64_t groups[1024];
    struct output_file outputs[2]; /* stderr, then stdout if it is another file */
};

void errand_init(struct errand *errand, const char *verb, int64_t job_id);

/* As one argument of a command line. The caller frees it. */
char *errand_encode(const struct errand *errand);
bool errand_decode(const char *text, struct errand *errand, struct error *error);
