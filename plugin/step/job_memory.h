/*
 * The memory that a guard is a share of. Where memory is no consumable resource (CR_Core), Slurm
 * allocates none and tells the plugin none, though the job may have asked for some.
 */
#pragma once

#include "plugin/launch.h"

/* What its environment says that it asked for, or UNSET. */
int64_t job_memory_from_environment(spank_t spank, const struct launch *launch);

/*
 * For a guarded step that Slurm gave no memory: puts what the job asked for in the launch, and
 * passes it on to the job's steps.
 */
void job_memory_settle(spank_t spank, struct launch *launch);

/* With no figure, a job has the run of the node. */
int64_t job_memory_usable_mb(int64_t memory_mb);
