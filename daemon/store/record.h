/*
 * The rows of attempts and of their fragments. text is a report as JSON. Writes need
 * store_commit(), and store_succeeded() tells of any failure.
 */
#pragma once

#include "common/records/report.h"
#include "daemon/store/store.h"
#include "rules/verdict/verdict.h"

enum stored_kind {
    STORED_ATTEMPTS, /* the latest first */
    STORED_PRESUMED, /* attempts that have no report of their own node */
    STORED_FRAGMENTS /* but for those that only say that an attempt has begun */
};

/* The reports of a job, in an array that the caller owns. */
json_t *record_list(struct store *store, enum stored_kind kind, int64_t job_id);

/* Of the node's own report with this key, or UNSET. */
int64_t record_revision(struct store *store, const struct report *report);

void record_attempt(struct store *store, const struct report *report, const struct verdict *verdict,
                    const char *text);
void record_forget_attempt(struct store *store, const struct report *report);

/* False if that revision, or a later one, is stored already. */
bool record_fragment(struct store *store, const struct report *report, const char *text);
void record_forget_running(struct store *store, const struct report *report);

/*
 * Some of the attempts that have begun and not ended, each as its id and report; on one node,
 * unless that is "". The caller owns the array.
 */
json_t *record_running(struct store *store, const char *node, int64_t after_id,
                       struct error *error);
