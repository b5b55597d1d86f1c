/* What the site's on-event program is told. retryd.conf(5) lists the fields. Pure. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/verdict.h"

/* NULL unless it is a failure, and a recent one, after which we know of no further attempt. The
 * caller owns the results. */
json_t *event_of_attempt(const struct report *report, const struct verdict *verdict,
                         int64_t now_ms);

/* row is from nodes_rank(). */
json_t *event_of_suspect(const json_t *row);

/* Has it failed, with no other attempt to follow? */
bool is_final_failure(const struct report *report, const struct verdict *verdict);
