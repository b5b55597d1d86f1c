/* In the hub's watcher: asks about nodes, and about jobs only when a node has gone down or
 * restarted. */
#pragma once

#include "common/config.h"

/* *cost_ms is how long the controller took over the nodes, or over a request that failed. */
bool dead_nodes_round(const struct config *config, const char *config_path, int64_t *cost_ms,
                      struct error *error);
