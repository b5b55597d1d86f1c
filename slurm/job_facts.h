/* Reads the controller's record of a job. Only the files of this folder use it. */
#pragma once

#include "common/records/facts.h"
#include "slurm/call.h"

/* job is NULL for one that the controller does not know. */
void facts_from_slurm(const slurm_job_info_t *job, struct job_facts *facts);
