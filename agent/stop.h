/* What the agent does for a step that has failed while its job goes on. */
#pragma once

#include "agent/job.h"

/* Ends the job, or the request's step, on every node. */
void stop_job(struct job *job);

/* Tells the user what went wrong in the step. */
void stop_explain(struct job *job);
