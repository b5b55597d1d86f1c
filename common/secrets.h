/*
 * The one filter that a job's text passes, on its node, before any of it is stored. It masks what
 * looks like a password or a token, and the values that the job is known to have. Pure.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SECRET_MASK "***"

/* All zeros is one with no values. */
struct secrets {
    char values[8192];     /* one a line */
    int64_t is_incomplete; /* 1 if some are missing, and so the job's text is not safe to quote */
};

/* Learns the secrets that stand in a script, a command line or some output. */
void secrets_learn(struct secrets *secrets, const char *text);

/* The same for NAME=VALUE from an environment, where a value has no quotes and may have spaces. */
void secrets_learn_variable(struct secrets *secrets, const char *entry);

/* Does that NAME=VALUE have a secret's name, or a secret in its value? */
bool secrets_are_in_variable(const char *entry);

/* In place: the text never grows. */
void secrets_mask(const struct secrets *secrets, char *text);
