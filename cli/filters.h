/* The options by which `history` and `report` narrow their search. */
#pragma once

#include "common/query.h"
#include "common/units.h"

/* As values of getopt_long(). */
enum filter {
    FILTER_USER = 'u',
    FILTER_NAME = 'n',
    FILTER_KEY = 'k',
    FILTER_REASON = 'r',
    FILTER_NODE = 'N',
    FILTER_ACCOUNT = 'A',
    FILTER_PARTITION = 'P',
    FILTER_SINCE = 's',
    FILTER_LIMIT = 'l'
};

bool filter_set(enum filter filter, const char *value, struct query *query, struct error *error);

/* A time ago (90m, 2d), today, yesterday, or a date: 2026-03-01 or 2026-03-01T14:30[:00][Z]. */
bool since_parse(const char *text, int64_t now_ms, int64_t *since_ms, struct error *error);
