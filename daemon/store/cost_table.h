/*
 * A row of costs for each attempt, so that a summary reads no report. The rows of a migrated
 * history are made in the background, as that can take minutes. A new cost needs a schema step.
 */
#pragma once

#include "common/reasons.h"
#include "common/records/report.h"
#include "daemon/store/store.h"

/* "sum(asked_core_s), ...", in the order of enum cost. */
const char *cost_table_sums(void);

void cost_table_put(struct store *store, int64_t attempt_id, const struct report *report,
                    enum reason reason);

/*
 * Makes some missing rows, the newest first. *next_id starts as UNSET, and is 0 once none is left.
 * It needs store_commit().
 */
void cost_table_fill(struct store *store, int64_t *next_id);
