/*
 * The daemon's process for all that needs the controller, or root. It reads no network, and is a
 * client of the daemon's socket. It completes the reports of plain successes, starts an agent on
 * each journal that has lost its own, and on the hub looks for dead nodes.
 */
#pragma once

#include "common/config.h"

bool watcher_start(const struct config *config, const char *config_path, struct error *error);

/* In the daemon: has it look for reports to complete now, and not at its next round. */
void watcher_wake(void);
