/* Searches all of some output for a program that died, and that its script outlived. Pure. */
#pragma once

#include "rules/output/signatures.h"

/* Sets the crash line and its details, for the first such death. Alters the text. */
bool death_find(char *text, struct matcher *matcher, bool is_at_end, struct job_output *output);

/* The same for a log that may hold earlier runs, in which only a death at its very end counts. */
bool death_ends_log(char *text, struct matcher *matcher, struct job_output *output);

/* Sets a working folder that was missing; with a matcher, also the script's first failed line. */
void death_find_in_setup(const char *text, struct matcher *matcher, struct job_output *output);

/*
 * Without the witness, only its words tell a death of a refused allocation from a refusal that was
 * caught. Sets is_fatal and the line of the last. lines_after is 0 if it ends the text.
 */
bool death_find_refusal(const char *text, struct matcher *matcher, struct job_output *output);
