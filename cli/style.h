/* What the terminal can show: colour, and block characters. */
#pragma once

#include "common/records/timeline.h"
#include "rules/verdict/verdict.h"

/* Escape sequences, or "" if stdout is no terminal or NO_COLOR is set. */
const char *style_of_reason(enum reason reason);
const char *style_bold(void);
const char *style_plain(void);

struct sparkline {
    char text[TIMELINE_SLOTS * 3 + 1];
};

/* One character for each value, from 0 to top. ASCII unless the locale is UTF-8. */
struct sparkline style_sparkline(const double *values, int count, double top);
