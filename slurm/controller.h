/*
 * Asks the controller about a job, and stops one. Each call makes at most one request.
 */
#pragma once

#include "common/agent_request.h"
#include "common/records/facts.h"
#include "common/records/report.h"

struct slurm_setup {
    char cluster[128];
    char plugstack_path[PATH_MAX];
    char task_plugins[256];
};

/* From slurm.conf; asks nothing of the controller. */
bool controller_read_setup(struct slurm_setup *setup, struct error *error);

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
