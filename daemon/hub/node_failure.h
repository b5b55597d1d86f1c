/* Reports that the hub makes for a node that cannot. Each returns false if it must be tried again.
 */
#pragma once

#include "common/config.h"
#include "common/records/report.h"
#include "slurm/job_list.h"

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
 * For a job that was requeued of late: takes over a retry whose node died before it was done. If a
 * node has gone down, and not just restarted its slurmd, it also reports the attempts that have
 * left no trace.
 */
bool node_failure_requeued(struct node_failure *failure, const struct job_summary *job,
                           bool has_node_gone_down);
