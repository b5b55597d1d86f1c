/* The guard's ulimit and vmem modes, and keeping those limits out of other jobs. */
#pragma once

#include "common/options/guard.h"

#include <slurm/spank.h>

/* In a task that is about to exec. Never raises a limit. */
bool rlimit_apply(spank_t spank, enum guard_mode mode, int64_t limit_mb, bool is_soft,
                  struct error *error);

/* In a client: the guard that this process is under, or UNSET. */
int64_t rlimit_own_cap_bytes(void);

/* On the node: stops Slurm from propagating the guard that the client was under. */
void rlimit_drop_parent_cap(spank_t spank);
