/*
 * The hub's watch for dead nodes. It asks the controller about nodes, and about jobs only when a
 * node has gone down or restarted. It is a process of its own, as it must be able to act as a job's
 * owner, and the process that faces the network must not.
 */
#pragma once

#include "common/config.h"

#include <sys/types.h>

/* It ends with its parent. Returns its pid, or -1. unwanted_fd is closed in it. */
pid_t watcher_start(int unwanted_fd, const struct config *config);
