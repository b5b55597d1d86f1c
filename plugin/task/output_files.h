/*
 * A batch job's output as an attempt begins. Slurm has opened it for appending, on our word, so
 * these do what its truncation would have. They run in the task, as the job's owner.
 */
#pragma once

#include "common/kept_output.h"

/* For a first attempt. */
void output_files_truncate(void);

/* Renames stdout's file, and opens a new one. If that fails, nothing has changed. */
bool output_files_renew_stdout(const char *path, int64_t job_id, int64_t last_attempt,
                               struct kept_output *kept, struct error *error);

/* The same by a copy, as slurmstepd writes to this file too, and would not follow a rename. */
bool output_files_renew_stderr(const char *path, int64_t job_id, int64_t last_attempt,
                               struct error *error);
