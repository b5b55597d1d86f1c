/*
 * Runs the system's CRIU as a job's owner, with CAP_CHECKPOINT_RESTORE and no other capability.
 * Run by root, it would hand the job any file that an image names.
 */
#pragma once

#include "common/error.h"

/* Before root becomes the owner: the capability must outlast that. */
void criu_keep_capability(void);

/* After that: drops all the others. With keeps false, it drops that one too. */
bool criu_limit_capabilities(bool keeps, struct error *error);

/*
 * With the images in the working folder. The arguments end with NULL. Descriptors without
 * FD_CLOEXEC reach it. If first_pid is above 0, the PID namespace hands out pids from there on.
 * The error is the first in CRIU's log.
 */
bool criu_run(const char *verb, const char *const *arguments, int first_pid, struct error *error);

/* NULL if it is not installed. */
const char *criu_path(void);
