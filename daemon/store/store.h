/* The history, in SQLite: opening it, its transactions, and its upkeep. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct store;

/* Creates or migrates it. One that is corrupt is set aside, as by store_renew(). */
struct store *store_open(const char *path, struct error *error);
void store_close(struct store *store);

/* For a hub, which has many more rows in hand than a node. */
void store_enlarge_cache(struct store *store);

/* Did everything work since this was last asked? If not, the open transaction will not commit. */
bool store_succeeded(struct store *store, struct error *error);

/* Writes gather in one transaction. They are all on disk if this succeeds, and otherwise none is.
 */
bool store_commit(struct store *store, struct error *error);

/* If SQLite has found it corrupt: renames its files, which are never deleted, and begins anew. */
void store_renew(struct store *store);

/* Deletes up to `most` attempts that ended before then. Returns how many, or -1. */
int64_t store_expire(struct store *store, int64_t before_ms, int64_t most, struct error *error);
