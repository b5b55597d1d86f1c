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

struct node_census {
    size_t count;
    struct node_state nodes[];
};

/* NULL if the controller does not answer. */
const struct node_census *census_of_nodes(struct error *error);

/* The first node of the list that is down, or NULL. */
const char *census_first_down(const struct node_census *census, const char *node_list);

struct job_state {
    uint32_t job_id;
    uint16_t restart_count;
    bool is_running;
    int64_t submit_s;      /* a requeue sets it anew */
    int64_t node_failed_s; /* when it ended as NODE_FAIL, or 0 */
};

struct job_census {
    size_t count;
    struct job_state jobs[];
};

const struct job_census *census_of_jobs(struct error *error);

/* NULL if the controller has forgotten it. */
const struct job_state *census_find_job(const struct job_census *census, int64_t job_id);
