/*
 * Finds, anywhere in the output of a job that exited 0, a program that died of a refused
 * allocation. Without the witness, only its words tell that from one that caught the refusal. Pure.
 */
#pragma once

#include "common/records/output.h"

/* Sets is_fatal and the line of the last such death. lines_after is 0 if it ends the text. */
bool fatal_refusal_find(const char *text, const struct signature *site_signatures,
                        struct job_output *output);
