/*
 * The folder that carries a job's processes from one attempt to the next. It is the owner's, and
 * only processes with the owner's identity touch it.
 *
 * While the folder is there, the script is not run again, as its earlier attempts have left files
 * that nobody has set aside. The next attempt restores the processes, or else fails, and is then
 * retried from a clean start.
 */
#pragma once

#include "common/error.h"
#include "common/fields.h"

#include <limits.h>

#define SNAPSHOT_PREFIX ".retryd-snapshot-"
/* The files that the job has touched since its clean start, as rules/files/touched.h has them. */
#define SNAPSHOT_FILES "files.json"
/* It has this name only from when the saved processes are dead until a restore begins. */
#define SNAPSHOT_STATE "state.json"
#define SNAPSHOT_DRAFT "state.draft"

/* Its JSON also has "expected": for each file, [escaped path, is a folder, bytes, mtime in ns]. */
struct snapshot_state {
    int64_t monotonic_ms;
    int64_t boot_ms;
    char script[64];           /* CRIU's name for Slurm's copy, whose path differs between nodes */
    char outputs[2][PATH_MAX]; /* which have grown since, by Slurm's lines and ours */
};

extern const struct field snapshot_state_fields[];

/* Makes it the working folder, if it is ours and closed to others: what it holds gets run. */
bool snapshot_folder_enter(const char *path, struct error *error);

/* In the working folder. */
void snapshot_folder_remove_images(void);
