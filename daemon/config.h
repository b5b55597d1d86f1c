/* retryd.conf, which the daemon, the agent and the command all read. */
#pragma once

#include "common/units.h"

#include <limits.h>

struct config {
    char socket[PATH_MAX];
    char database[PATH_MAX];
    char spool[PATH_MAX];
    int64_t retention_ms; /* 0 keeps history for ever */
};

/* $RETRYD_CONF, or the installed file. */
const char *config_path(void);

/* Is told each mistake as "FILE:LINE: what is wrong". */
typedef void (*config_complaint)(const char *message);

/*
 * Always gives a usable configuration: a bad line is complained of and left out, and a missing file
 * means the defaults. complain may be NULL.
 */
void config_load(const char *path, struct config *config, config_complaint complain);
