/*
 * Turns reports into history: joins those of one attempt, makes its verdict, and has the store keep
 * the two as one row, whatever comes and when.
 */
#pragma once

#include "common/reasons.h"
#include "common/records/report.h"
#include "daemon/store/store.h"

struct history_entry {
    const struct report *report;
    const char *text;  /* the same as JSON, as it came */
    bool makes_events; /* for the site's on-event program */

    bool is_news;       /* false if it is stored already, or is an older revision */
    enum reason reason; /* of its attempt, if that has ended */
};

/* Sets the entry's last two members. Needs store_commit(). */
bool history_add(struct store *store, struct history_entry *entry, struct error *error);

/*
 * Merges into a report the fragments of its attempt. heard gets, for each node that sent a record,
 * when that node last looked for progress.
 */
bool history_merge(struct store *store, struct report *report, json_t *heard, struct error *error);
