/*
 * Finds faults of the job's GPUs without calling their driver, so that a job's end never waits for
 * it.
 */
#pragma once

#include "agent/gpu/nvml.h"
#include "agent/job.h"

/* Keeps what a GPU is until the node reboots: one that has failed can no longer say. */
void gpu_remember(int index, const struct gpu_identity *identity);

void gpu_note_fault(struct gpu_usage *gpu, int index, enum gpu_fault fault, int64_t xid);

/* Reads on to the log's end, and notes the Xid events of the job's GPUs since gpu->log_position. */
void gpu_read_log(int log_fd, struct gpu_usage *gpu);

/* Adds to job->live what the sampler has not seen or could not. */
void gpu_gather_faults(struct job *job);
