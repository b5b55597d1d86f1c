/*
 * The socket's framing: one JSON object on a line, answered by one JSON object on a line.
 * docs/protocol.md lists the messages.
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

bool wire_address(const char *path, struct sockaddr_un *address, struct error *error);

/* The line for a message, with its version added. The caller frees it. */
char *wire_encode(json_t *message);

/*
 * Sends a request and returns the answer, which the caller owns. NULL if the daemon does not answer
 * in time, or answers with an error.
 */
json_t *wire_call(const char *path, json_t *request, int64_t timeout_ms, struct error *error);
