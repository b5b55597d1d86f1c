/* Finds one of the user's own jobs by something other than its id. */
#pragma once

#include "cli/job_names.h"
#include "cli/verbs.h"

/* For a task, it is the whole array. Complains if there is none. */
enum exit_status job_search_latest_failure(struct job_name *name);

/*
 * As jobs_from_arguments(), but an argument may also be a log, or a job's name, which stands for
 * the latest such job.
 */
struct job_names job_search_arguments(int count, char **arguments);
