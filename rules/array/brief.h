/* The little of an attempt that an array's summary needs, so that 100,000 are quick to read. Pure.
 */
#pragma once

#include "rules/efficiency.h"
#include "rules/verdict/verdict.h"

struct brief {
    int64_t task;
    int64_t job_id;
    int64_t uid;
    int64_t start_ms;
    int64_t restart_count;
    int64_t exit_code;
    int64_t signal;
    int64_t node_count;
    int64_t is_slice;    /* 1 if it was a planned part of a longer run */
    int64_t is_curable;  /* 1 if `retryd retry` would try it again, given a retry */
    int64_t budget;      /* the retries that its options allow */
    int64_t is_final;    /* 1 if it failed, and no other attempt is to follow */
    int64_t is_given_up; /* this and scout are as in struct retry_policy */
    int64_t scout;
    int64_t has_cancelled; /* 1 if it is where --fail-fast was reached */
    int64_t jitter_ms;
    int64_t start_wait_ms;
    int64_t submission;
    int64_t age; /* not stored: how many of the array's attempts ended after it */
    struct efficiency efficiency;
    enum reason reason;
    enum hint hint;
    const char *cause; /* the line of its output that says why, or "" */
};

/* The attempt as a JSON array, as it is stored and sent. The caller owns it. */
json_t *brief_row(const struct report *report, const struct verdict *verdict);

/* The cause points into the row. */
struct brief brief_from_row(const json_t *row);

void brief_row_drop_cause(json_t *row);
