/* Brings a list of files back from a child that looks at them as the job's owner. */
#pragma once

#include "agent/job.h"
#include "rules/files/touched.h"

/* In the child. Returns the list, or NULL. */
typedef GTree *(*file_lister)(struct job *job, void *argument);

/* A file in memory that holds the list, or -1. The caller closes it. */
int list_file_make(struct job *job, int64_t timeout_ms, file_lister list, void *argument);

/* The same, for the job's working folder as it is now. */
int list_file_of_folder(struct job *job, int64_t timeout_ms);

/* NULL for -1. The caller owns the list. */
GTree *list_file_read(int fd);
