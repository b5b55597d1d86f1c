/* Submits a job anew, from its stored command line, if it cannot be requeued or its script has
 * changed. */
#pragma once

#include "common/records/report.h"

#include <limits.h>

enum script_state {
    SCRIPT_SAME, /* or it was no file */
    SCRIPT_UNSEEN,
    SCRIPT_CHANGED,
    SCRIPT_DIRECTIVES_CHANGED /* its #SBATCH lines too */
};

/* How the script on disk compares with the one that the attempt ran. */
enum script_state resubmit_script_state(const struct report *report);

/*
 * The words to run: sbatch, its own options, the added ones, and its script. The caller owns them.
 * NULL if something is lacking, and the error says what.
 */
json_t *resubmit_command(const struct report *report, const json_t *added, struct error *error);

/* The --array for tasks such as "3,4,5,9", with its array's %N. The caller owns it. */
json_t *resubmit_array_option(const struct report *report, const char *tasks);

/* False if that came from standard input. */
bool resubmit_has_script(const struct report *report);

/* False if its script was no file, or is not there any more. */
bool resubmit_script_path(const struct report *report, char path[PATH_MAX]);

/* In the folder that it was submitted from. No shell is involved. */
bool resubmit_run(const char *folder, const json_t *command, struct error *error);
