/* Brings a job's environment in line with the CPUs and GPUs that a retry has given it. */
#pragma once

#include "plugin/launch.h"

#include <slurm/spank.h>

/* A bit for each GPU that Slurm has named in the step's environment. */
int64_t gpus_of_step(spank_t spank);

/* Might a retry have changed what the variables below repeat? Then the controller must be asked. */
bool gpus_may_have_changed(spank_t spank, const char *retry_options);

/*
 * sbatch copies --gpus and its kin into the job's environment, and srun takes them for its own.
 * After a retry they would ask for what the job no longer has. `now` may be empty.
 */
void gpus_reconcile(spank_t spank, const struct launch *launch, const struct gres_request *now);

/*
 * Makes SLURM_TRES_PER_TASK agree with SLURM_CPUS_PER_TASK, as srun refuses to run if the two
 * differ.
 */
void cpus_per_task_reconcile(spank_t spank);
