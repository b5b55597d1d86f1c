/* Measures a step, and adds what it has used to its job's report. */
#pragma once

#include "agent/job.h"
#include "agent/step/state.h"

/* Whatever is done for a step now and then is spaced out to take at most one part in this of a CPU.
 */
#define SAMPLING_SHARE 200

void sampler_start(struct job *job, struct step *step);

/* Returns when it is next due. */
int64_t sampler_tick(struct job *job, struct step *step);

/* The last one must be taken while the step's cgroup still exists. */
void sampler_sample(struct job *job, struct step *step, bool is_last);

bool script_is_running(const struct job *job);

/* How many times the script's slurmstepd has written to anything, or UNSET. */
int64_t script_stepd_writes(const struct job *job);
