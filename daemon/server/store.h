/* The history, in SQLite. */
#pragma once

#include "common/query.h"
#include "daemon/verdict/verdict.h"

struct store;

/* Creates or migrates it. */
struct store *store_open(const char *path, struct error *error);
void store_close(struct store *store);

/*
 * The attempt is on disk when this succeeds. A report that is stored already, or is an older
 * revision, changes nothing and clears *is_news.
 */
bool store_put(struct store *store, const struct report *report, const struct verdict *verdict,
               bool *is_news, struct error *error);

/* Up to QUERY_PAGE objects of id, end_ms, report and verdict. The caller owns the array. */
json_t *store_find(struct store *store, const struct query *query, struct error *error);

/* Deletes up to `most` attempts that ended before then. Returns how many, or -1. */
int64_t store_expire(struct store *store, int64_t before_ms, int64_t most, struct error *error);
