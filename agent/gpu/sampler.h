/*
 * Samples a job's GPUs, for as long as the job is on this node. A sick driver never returns from a
 * call, so those are made in a child that nobody waits for, and that is in none of the job's
 * cgroups.
 */
#pragma once

#include "agent/job.h"

/* As a step begins that has those GPUs, a bit for each. */
void gpu_sampler_add(struct job *job, int64_t gpus);

/* A duty: takes the child's latest readings. */
int64_t gpu_sampler_tick(struct job *job);

void gpu_sampler_stop(struct job *job);
