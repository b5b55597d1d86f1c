/* --stall-limit: has the work since the last real progress been too little, for too long? Pure. */
#pragma once

#include "agent/step/usage.h"
#include "common/records/usage.h"

/* Adds what was done between two readings. True once the limit has passed without progress. */
bool stall_update(struct idle_period *idle, int64_t limit_ms, const struct usage *last,
                  const struct usage *now);
