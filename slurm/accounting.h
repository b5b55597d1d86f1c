/*
 * The limits of the QOS and of a user's associations. Slurm accepts a job that is over most of
 * them, and then leaves it pending for ever, so they must be read.
 */
#pragma once

#include "common/error.h"

/* For a rows_source of struct limit_holder. uid points to an int64_t. */
bool accounting_list(const void *uid, FILE *stream, struct error *error);
