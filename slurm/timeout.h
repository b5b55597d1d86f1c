/* How long a request to the controller may take. */
#pragma once

#include "common/units.h"

#define CONTROLLER_TIMEOUT_MS (5 * SECOND_MS)
/* For a process that nobody is waiting for. */
#define CONTROLLER_LONG_TIMEOUT_MS MINUTE_MS

extern int64_t controller_timeout_ms;

/* After a request that failed: did it never reach the controller? */
bool controller_was_away(const struct error *error);
