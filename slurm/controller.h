/*
 * Asks the controller about a job, and stops one. Each call makes at most one request.
 */
#pragma once

#include "common/agent_request.h"
#include "common/records/report.h"

struct slurm_setup {
    char cluster[128];
    char plugstack_path[PATH_MAX];
    char task_plugins[256];
};

/* From slurm.conf; asks nothing of the controller. */
bool controller_read_setup(struct slurm_setup *setup, struct error *error);

struct job_facts {
    bool exists;
    bool has_started;
    bool is_completing;
    bool is_finished;
    bool can_requeue;
    int64_t limit_ms;  /* on the wall clock: when a running job reaches its time limit */
    bool is_overdue;   /* still running, past its time limit */
    int64_t submit_ms; /* a requeue sets it anew */
    int64_t gid;
    char first_node[128]; /* where the script runs, or would */
    /* Only what the controller knows. time_limit_s is 0 for no limit. */
    struct report report;
};

/* For an array's or a heterogeneous job's own id, member picks the task or component. */
bool controller_find_job(int64_t job_id, int64_t member, struct job_facts *facts,
                         struct error *error);

/* As the owner: ends the job as OUT_OF_MEMORY or FAILED, or kills the request's step if it names
 * one. */
bool controller_stop(const struct agent_request *agent_request, bool for_memory,
                     struct error *error);

/* As the owner. The job stays running for the script's node to end, or to requeue. */
bool controller_kill_script(const struct agent_request *agent_request, struct error *error);

/* The nodes of the job's running steps, but for its script's, as one list. */
#define STEP_NODES_SIZE 16384
bool controller_find_step_nodes(int64_t job_id, char nodes[STEP_NODES_SIZE], struct error *error);
