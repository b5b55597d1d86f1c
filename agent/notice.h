/* The lines that end a job's stderr: what happened, and what to ask for. */
#pragma once

#include "agent/call.h"
#include "agent/job.h"

/*
 * After evidence_judge(). False if the verdict calls for none, or the site allows none. They go to
 * the stderr that the step's call has passed, or with NULL to the script's file.
 */
bool notice_write(struct job *job, const struct call *step);
