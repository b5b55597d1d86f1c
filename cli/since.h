/* The value of --since. */
#pragma once

#include "common/units.h"

/* A time ago (90m, 2d), today, yesterday, or a date: 2026-03-01 or 2026-03-01T14:30[:00][Z]. */
bool since_parse(const char *text, int64_t now_ms, int64_t *since_ms, struct error *error);
