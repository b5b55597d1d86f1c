/* Looks up the hub's addresses in a thread, as a name server can keep a job waiting. */
#pragma once

#include "common/config.h"

#include <netdb.h>

/*
 * The caller frees the addresses with freeaddrinfo(). A lookup that misses the deadline goes on,
 * and this thread's next call waits for it rather than start another.
 */
struct addrinfo *hub_look_up(const struct hub_address *hub, int64_t deadline_ms,
                             struct error *error);
