/* A path in one of our options, which takes Slurm's %j, %A, %a, %x and %u. Pure. */
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

#define JOB_PATH_SIZE 1024

/* What the letters stand for. */
struct path_values {
    int64_t job_id;
    int64_t array_job_id; /* UNSET outside an array, where %A is the job's id and %a is 0 */
    int64_t array_task_id;
    const char *name;
    const char *user;
    const char *folder; /* where a relative path begins */
    const char *home;   /* for a ~/ that no shell has seen */
};

bool job_path_check(const char *pattern, struct error *error);

/* As Slurm does, %4a pads a number with zeros, and %% is a percent sign. */
bool job_path_expand(const char *pattern, const struct path_values *values,
                     char path[JOB_PATH_SIZE], struct error *error);

/* Appends the value of the "%a" or "%4a" that the pattern begins with. Returns its length, or 0. */
size_t job_path_add_letter(const char *pattern, const struct path_values *values, char *text,
                           size_t size);

/* Does it differ from task to task of an array? */
bool job_path_names_task(const char *pattern);
