/* The attempts whose reports await the controller. The list is in memory, and can be made anew. */
#pragma once

#include "common/query.h"
#include "daemon/store/store.h"

/* Until this is called, none is listed. It finds those among the latest rows that no hub has. */
void awaiting_begin(struct store *store, bool forwards);

/* The hub will see to that one. Needs store_commit(). */
void awaiting_forget(struct store *store, const struct job_identity *job);

/* The highest id, up to last_id, of one that the query's job and user might match; or UNSET. */
int64_t awaiting_find(struct store *store, const struct query *query, int64_t last_id);

/* Some of them, each as its id and report. The caller owns the array. */
json_t *awaiting_page(struct store *store, int64_t after_id, struct error *error);
