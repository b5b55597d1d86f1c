/* Submits a job anew, from its stored command line, once the controller has forgotten it. */
#pragma once

#include "common/records/report.h"

/*
 * The words to run: sbatch, its own options, the added ones, and its script. The caller owns them.
 * NULL if something is lacking, and the error says what.
 */
json_t *resubmit_command(const struct report *report, const json_t *added, struct error *error);

/* In the folder that it was submitted from. No shell is involved. */
bool resubmit_run(const char *folder, const json_t *command, struct error *error);
