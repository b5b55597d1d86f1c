/*
 * Asks the controller about a job, and stops one. Each call makes at most one request.
 */
#pragma once

#include "common/records/facts.h"

#include <limits.h>

/* For an array's or a heterogeneous job's own id, member picks the task or component. */
bool controller_find_job(int64_t job_id, int64_t member, struct job_facts *facts,
                         struct error *error);

/* Ends the job as OUT_OF_MEMORY or FAILED; or only kills that step, unless it is UNSET. */
bool controller_stop(int64_t job_id, int64_t step_id, bool for_memory, struct error *error);

/* An array's last task has the array's id, and a signal to that number reaches every task. */
struct label name_for_signal(const struct job_identity *job);

/* Signals only the job's script, or only its steps. Even after SIGKILL, the job stays running. */
bool controller_signal(const struct job_identity *job, int signal, bool is_for_script,
                       struct error *error);

/* The nodes of the job's running steps, but for its script's, as one list. */
#define STEP_NODES_SIZE 16384
bool controller_find_step_nodes(int64_t job_id, char nodes[STEP_NODES_SIZE], struct error *error);
