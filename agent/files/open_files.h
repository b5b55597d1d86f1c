/* The regular files that processes have open for writing, as /proc shows them. */
#pragma once

#include "agent/step/processes.h"
#include "rules/files/touched.h"

/* Adds those of a job's processes, at a sample. False if the list is full. */
bool open_files_sample(const struct pid_list *processes, GTree *files);

/*
 * The paths that any process has so, of those that we may look at, but for the ones listed. The
 * value is not NULL where that process expects no other writer, as it neither appends nor updates.
 */
GHashTable *open_files_of_others(const struct pid_list *own);
