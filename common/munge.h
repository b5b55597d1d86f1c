/* A message in a MUNGE credential: encrypted, readable by one user only, and good for one use. */
#pragma once

#include "common/config.h"

#include <sys/types.h>

/* Node daemons and the hub run as this user. */
#define DAEMON_UID 0

/* The longest line that a request of WIRE_REQUEST_MAX can make. */
#define MUNGE_REQUEST_MAX ((size_t)88 * 1024)

/* One line, with the message's version added. The caller frees it. */
char *munge_wrap(const struct config *config, json_t *message, uid_t reader, struct error *error);

/* The caller owns the message. */
json_t *munge_open(const struct config *config, const char *line, size_t most_bytes, uid_t *sender,
                   struct error *error);
