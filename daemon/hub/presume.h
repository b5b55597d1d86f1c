/* Reports that the hub makes for a node that cannot. Each returns false if it must be tried again.
 */
#pragma once

#include "common/report.h"
#include "daemon/config.h"
#include "daemon/slurm/census.h"

struct inquest {
    const struct config *config;
    const struct node_census *nodes;
    struct error error;
};

/* For an attempt that was announced, and runs no more. Does its retry too. */
bool presume_announced(struct inquest *inquest, const struct report *started);

/* For a job that Slurm has ended as NODE_FAIL. */
bool presume_failed(struct inquest *inquest, int64_t job_id);

/* For the earlier attempts of a requeued job that have left no trace. node is "" if several died.
 */
bool presume_untold(struct inquest *inquest, const struct job_state *job, const char *node);
