/* Keeps a job's output from being erased by the attempt that `retryd retry` starts. */
#pragma once

#include "common/records/report.h"

#include <glib.h>
#include <stdbool.h>

/* In each of these, paths is a name_table_new(g_free) of the files. */

/* Fails, with nothing touched, if the attempt would erase a file that another job is writing. */
bool old_output_add(const struct report *report, bool is_new_job, GHashTable *paths,
                    struct error *error);

/* Renames each of those files that exists to FILE.attemptN; after a failure, none. */
bool old_output_move(GHashTable *paths, struct error *error);

/* Once it is known whether the retry stands: says where the files are, or moves them back. */
void old_output_settle(GHashTable *paths, bool is_retried);
