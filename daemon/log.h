/* The daemon's log: the journal under systemd, and stderr otherwise. */
#pragma once

#include "common/cleanup.h"

#include <syslog.h>

/* priority is one of syslog's. Control characters are removed. */
void log_line(int priority, const char *format, ...) PRINTF_LIKE(2);

/* An error that may repeat for every message: each format is logged at most once a minute. */
void log_now_and_then(const char *format, ...) PRINTF_LIKE(1);

/* A helper_log. */
void log_helper_line(const char *subject, const char *line);
