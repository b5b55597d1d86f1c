/*
 * The socket's framing: one JSON object on a line, answered by one JSON object on a line.
 * retryd-protocol(7) lists the messages.
 */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>
#include <sys/un.h>

#define WIRE_VERSION 1
#define WIRE_DEFAULT_SOCKET "/run/retryd/retryd.sock"
/* A job is held up for no longer than this by a daemon that is frozen. */
#define WIRE_JOB_DEADLINE_MS 500
#define WIRE_REQUEST_MAX ((size_t)64 * 1024)
/* The reports that one message carries, with room for its other keys. */
#define WIRE_BATCH_BYTES ((size_t)60 * 1024)
#define WIRE_TOO_LONG "the message is over the limit of 64 KiB"
/* An answer that lists things ends its page at about this size. MUNGE carries 1 MiB. */
#define WIRE_PAGE_BYTES ((size_t)256 * 1024)

bool wire_address(const char *path, struct sockaddr_un *address, struct error *error);

/* The line for a message, with its version and our release added. The caller frees it. */
char *wire_encode(json_t *message);
json_t *wire_decode(const char *text, size_t length, struct error *error);

/*
 * Sends a request and returns the answer, which the caller owns. NULL if the daemon does not answer
 * in time, or answers with an error.
 */
json_t *wire_call(const char *path, json_t *request, int64_t timeout_ms, struct error *error);

/* Sends a message without waiting for anything. False if the daemon's socket did not take it. */
bool wire_tell(const char *path, json_t *message);

/* Sends a line, and reads one. The caller frees it. NULL if none came by the deadline. */
char *wire_exchange(int fd, const char *line, int64_t deadline_ms);

/* A new reference to the answer; or NULL, if it is NULL or a refusal. `who` is for the error. */
json_t *wire_unless_refusal(json_t *answer, const char *who, struct error *error);
