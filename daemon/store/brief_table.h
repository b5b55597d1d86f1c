/* A brief of each attempt of an array's task. It can be made again from the attempt's own row. */
#pragma once

#include "daemon/store/store.h"
#include "rules/verdict/verdict.h"

#include "common/records/report.h"

/* Does nothing for a job that is no task of an array. */
void brief_table_put(struct store *store, int64_t attempt_id, const struct report *report,
                     const struct verdict *verdict);

/* For an attempt that was stored in format 1. The caller owns the row; NULL if it is no task. */
json_t *brief_table_make(struct store *store, int64_t attempt_id);
