/* The site's limit on retries a minute, for this node. */
#pragma once

#include <stdint.h>

/*
 * Books a turn, and returns the delay with the wait for that turn added. The requeue itself cannot
 * wait, or the job would lose its dependents, so it is the new attempt that does.
 */
int64_t retry_rate_delay_ms(int64_t per_minute, int64_t delay_ms);
