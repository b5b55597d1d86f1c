/* Failures and waste, summed by reason, job name, node, user, account and partition. Pure. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "common/reasons.h"
#include "rules/costs.h"

enum summary_list {
    BY_REASON,
    BY_NAME,
    BY_NODE,
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    SUMMARY_LIST_COUNT
};

struct sums {
    int64_t attempts;
    int64_t core_s;
    int64_t failures[REASON_COUNT];
    int64_t wasted_core_s[REASON_COUNT];
    int64_t costs[COST_COUNT];
};

/* All zeros is an empty one. */
struct summary {
    struct sums total;
    GTree
        *lists[SUMMARY_LIST_COUNT]; /* of sums by name. Users could make names collide in a hash */
};

/* Adds a page from search_summary(). */
void summary_add(struct summary *summary, const json_t *page);

/* The public JSON of `retryd report`, with the most waste first. Empties the summary. The caller
 * owns it. */
json_t *summary_finish(struct summary *summary);
