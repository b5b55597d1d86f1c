/* Asks the history about the earlier runs of a failed job's key or name. */
#pragma once

#include "agent/job.h"

/* Sets job->past, once, if it has ever succeeded. */
void past_read(struct job *job);
