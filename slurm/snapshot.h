/* The state of all nodes, or of all jobs, in one request each. A result lasts until the next call.
 */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct node_state {
    char name[128];
    bool is_down;
    int64_t slurmd_start_s;
};

struct node_snapshot {
    size_t count;
    struct node_state nodes[];
};

/* NULL if the controller does not answer. */
const struct node_snapshot *snapshot_of_nodes(struct error *error);

/* The first node of the list that is down, or NULL. */
const char *snapshot_first_down(const struct node_snapshot *snapshot, const char *node_list);

struct job_summary {
    uint32_t job_id;
    uint16_t restart_count;
    bool is_running;
    int64_t submit_s;      /* a requeue sets it anew */
    int64_t node_failed_s; /* when it ended as NODE_FAIL, or 0 */
};

struct job_snapshot {
    size_t count;
    struct job_summary jobs[];
};

const struct job_snapshot *snapshot_of_jobs(struct error *error);

/* NULL if the controller has forgotten it. */
const struct job_summary *snapshot_find_job(const struct job_snapshot *snapshot, int64_t job_id);
