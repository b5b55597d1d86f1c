/* Stops a job and writes its snapshot, all but the last rename. It is for a child of the agent. */
#pragma once

#include "agent/job.h"

struct dump {
    struct job *job;
    int64_t timeout_ms;
    /* The results. */
    int64_t bytes;
    size_t process_count;
};

/* An isolated_work, as root. The error follows "No snapshot was taken: ". */
bool dump_job(void *dump, struct error *error);
