/* Looks up the hub's addresses in a thread, as a name server can keep a job waiting. */
#pragma once

#include "common/config.h"

#include <netdb.h>

/* The caller frees them with freeaddrinfo(). A lookup that misses the deadline serves the next. */
struct addrinfo *hub_look_up(const struct hub_address *hub, int64_t deadline_ms,
                             struct error *error);
