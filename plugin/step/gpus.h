/* The job's GPUs, as far as slurmstepd may go: it never calls their driver. */
#pragma once

#include "plugin/launch.h"

/* A bit for each. */
int64_t gpus_of_step(spank_t spank);

/* Might a retry have changed what the variables below repeat? Then the controller must be asked. */
bool gpus_may_have_changed(spank_t spank, const char *retry_options);

/*
 * sbatch copies --gpus and its kin into the job's environment, and srun takes them for its own.
 * After a retry they would ask for what the job no longer has. `now` may be empty.
 */
void gpus_reconcile(spank_t spank, const struct launch *launch, const struct gres_request *now);
