/* What is noted of a job's script, so that the script itself need not be stored. */
#pragma once

#include "common/records/submission.h"

/* Slurm's own limit, unless the site has raised it. The rest of a larger script is not read. */
#define SCRIPT_BYTES_MAX (4 * MIB)

/* Sets the submission's facts about the script. The caller frees the text; NULL if unreadable. */
char *script_read(const char *path, struct submission *submission);

/* Adds the words that name a program, some source or settings to a list, one on each line. */
void script_find_files(const char *text, char *list, size_t size);
