/* What `next` and `retry` share: their --retry options, and the attempt that they would make. */
#pragma once

#include "cli/jobs.h"
#include "rules/retry/plan.h"

/* getopt values from here on stand for --retry and the --retry-REASON options. */
#define RETRY_ARGS_BASE 1000

/* A getopt table of the verb's own options, which end with HELP_OPTION, and then those. */
const struct option *retry_args_options(const struct option *own, size_t count);

/* Exits with a usage error if the value is bad. */
void retry_args_set_option(int option, const char *value, struct options *typed);

/*
 * Plans what follows the last of the attempts, which are rows, oldest first. What was typed
 * overrides the job's own options.
 */
struct step_result retry_args_plan(const json_t *attempts, const struct options *typed,
                                   struct attempt *last, struct action *plan);

/* As sbatch options, in an array of strings that the caller owns. */
json_t *retry_args_sbatch_options(const struct report *report, const struct next_attempt *next);
