/* The files that Slurm opens for a batch job before its script starts. A read is one request. */
#pragma once

#include "common/error.h"
#include "slurm/rows.h"

#include <limits.h>
#include <stdint.h>

/* Absolute, with most of Slurm's % patterns filled in. */
struct job_paths {
    char input[PATH_MAX];
    char output[PATH_MAX];
    char error[PATH_MAX];
    int64_t gid; /* with which they are opened */
};

bool job_paths_read(int64_t job_id, struct job_paths *paths, struct error *error);

/* Where each of a user's jobs that has started writes, of those that the controller remembers. */
struct job_output_row {
    int64_t job_id;
    bool is_running;
    char paths[2][1024]; /* stderr, then stdout */
    char folder[1024];
    char nodes[128];
    int64_t end_ms;
};

bool job_outputs_read(int64_t uid, struct rows *outputs, struct error *error);

/* Another job that has that path, or NULL. */
const struct job_output_row *job_outputs_find_other(const struct rows *outputs, const char *path,
                                                    int64_t job_id, bool must_run);
