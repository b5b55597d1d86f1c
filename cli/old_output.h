/* Keeps a job's output from being erased by the attempt that `retryd retry` starts. */
#pragma once

#include "common/records/report.h"

#include <stdbool.h>

/* Fails, with nothing touched, if the attempt would erase a file that another job is writing. */
bool old_output_add(const struct report *report, bool is_new_job, json_t *paths,
                    struct error *error);

/* Renames each of those files that exists to FILE.attemptN; after a failure, none. */
bool old_output_move(json_t *paths, struct error *error);

/* Once it is known whether the retry stands: says where the files are, or moves them back. */
void old_output_settle(json_t *paths, bool is_retried);
