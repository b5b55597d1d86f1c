/* Reports that the hub makes for a node that cannot. Each returns false if it must be tried again.
 */
#pragma once

#include "common/config.h"
#include "common/records/report.h"
#include "slurm/snapshot.h"

struct node_failure {
    const struct config *config;
    const char *config_path;
    struct rows nodes;
    struct error error;
};

/* For an attempt that was announced, and runs no more. Sends an agent for its retry. */
bool node_failure_announced(struct node_failure *failure, const struct report *started);

/* For a job that Slurm has ended as NODE_FAIL. */
bool node_failure_failed(struct node_failure *failure, int64_t job_id);

/*
 * For a job that was requeued of late: reports the attempts that have left no trace, and takes over
 * a retry whose node died before it was done. node is "" if several died.
 */
bool node_failure_requeued(struct node_failure *failure, const struct job_summary *job,
                           const char *node);
