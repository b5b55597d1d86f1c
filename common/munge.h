/* A message in a MUNGE credential: encrypted, readable by one user only, and good for one use. */
#pragma once

#include "common/config.h"

#include <sys/types.h>

/* Between hosts, node daemons and the hub speak as this user. */
#define DAEMON_UID 0

/* The longest line that a request of WIRE_REQUEST_MAX can make. */
#define MUNGE_REQUEST_MAX ((size_t)88 * 1024)

/* One line, with the message's version added. The caller frees it. */
char *munge_wrap(const struct config *config, json_t *message, uid_t reader, struct error *error);

/* The caller owns the message. */
json_t *munge_open(const struct config *config, const char *line, size_t most_bytes, uid_t *sender,
                   struct error *error);

/*
 * Wraps a text for the user *uid; or opens a credential, and sets *uid to its sender. The caller
 * frees the result.
 */
char *munge_convert_here(const struct config *config, bool wraps, const char *text, uid_t *uid,
                         struct error *error);

/* What the two above use. A daemon that has given up root has a helper do it. */
extern __typeof__(munge_convert_here) *munge_convert;
