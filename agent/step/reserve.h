/*
 * --mem-guard=auto without the kernel's help. RLIMIT_DATA also counts memory that is reserved and
 * never touched, so this keeps each process's limit above the cap by that much.
 */
#pragma once

#include "agent/step/processes.h"

#include <glib.h>

/* The least time between two looks, by which a reserve is told from memory that is being filled. */
#define RESERVE_INTERVAL_MS 100

/*
 * *reserves is what the last call saw, or NULL. Returns the most KiB that a process has reserved
 * beyond what its limit allows for.
 */
int64_t reserve_follow(const struct pid_list *processes, int64_t cap_mb, const struct owner *owner,
                       GArray **reserves);

/* Lifts their limits. */
void reserve_lift(const struct pid_list *processes, int64_t cap_mb, const struct owner *owner);
