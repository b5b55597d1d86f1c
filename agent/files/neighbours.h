/* The owner's other jobs that ran while this attempt did, and could be using its files. */
#pragma once

#include "agent/job.h"
#include "rules/files/touched.h"

/*
 * Marks the files that may be shared, and drops the other jobs' logs. It asks the controller and
 * the history, if a fate depends on it. kernel_saw says that this node's writers are known.
 */
void neighbours_mark(struct job *job, bool kernel_saw, GTree *files);
