/* The command line of the client that we are loaded into. SPANK shows it only our own options. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Is there a word that begins so? Slurm takes any unique beginning of an option. */
bool command_line_has(const char *beginning);

/* The same, in sbatch's options and in the #SBATCH lines of a script that is a file. */
bool command_line_forbids_requeue(void);

/* The words after the program's name, as JSON; NULL if one is not UTF-8. The caller frees it. */
char *command_line_json(void);
