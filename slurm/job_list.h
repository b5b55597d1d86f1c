/* The state of many jobs, in one request. */
#pragma once

#include "common/records/facts.h"
#include "slurm/rows.h"

struct job_summary {
    uint32_t job_id;
    uint16_t restart_count;
    bool is_running;
    int64_t submit_s;      /* a requeue sets it anew */
    int64_t node_failed_s; /* when it ended as NODE_FAIL, or 0 */
};

/* Rows of struct job_summary, for every job. */
bool job_list_read(struct rows *jobs, struct error *error);

/* NULL if the controller has forgotten it. */
const struct job_summary *job_list_find(const struct rows *jobs, int64_t job_id);

struct job_key {
    int64_t job_id;
    int64_t uid;
};

/* Rows of struct job_facts, one for each key and in their order. There is at least one key. */
bool job_list_read_facts(const struct job_key *keys, size_t count, struct rows *facts,
                         struct error *error);
