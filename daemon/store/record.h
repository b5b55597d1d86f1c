/* Writes reports into the history, so that each attempt is one row whatever comes, and when. */
#pragma once

#include "common/records/report.h"
#include "daemon/store/store.h"

/*
 * text is the report as it came, with any keys of a later release. A report that is stored already,
 * or is an older revision, changes nothing and clears *is_news. Needs store_commit().
 */
bool record_report(struct store *store, const struct report *report, const char *text,
                   bool *is_news, struct error *error);

/*
 * Folds into a report the fragments of its attempt. heard, unless NULL, gets for each node that
 * sent a part when that node last looked for progress.
 */
bool record_merge(struct store *store, struct report *report, json_t *heard, struct error *error);

/*
 * Some of the attempts that have begun and not ended, each as its id and report; on one node,
 * unless that is "". The caller owns the array.
 */
json_t *record_running(struct store *store, const char *node, int64_t after_id,
                       struct error *error);
