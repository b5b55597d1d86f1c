/*
 * Between hosts, the daemons speak as root. A process that can have munged vouch for root is root
 * to Slurm, so the one that reads the network only gets to have JSON wrapped and opened, by this
 * one.
 */
#pragma once

#include "common/config.h"

/* From now on, up to that many of the daemon's threads use it for MUNGE. */
bool munge_helper_start(const struct config *config, size_t threads, struct error *error);
