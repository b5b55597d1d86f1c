#include "daemon/history.h"

#include "common/clock.h"
#include "daemon/store/event_queue.h"
#include "daemon/store/record.h"
#include "rules/merge.h"
#include "rules/verdict/diagnose.h"

/* Returns whether there were any. heard may be NULL. */
static bool merge_fragments(struct store *store, struct report *report, json_t *heard)
{
    json_auto_t *objects = record_list(store, STORED_FRAGMENTS, report->job.job_id);
    bool has_merged = false;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        struct report fragment;
        struct error checked_when_stored;
        if (!report_from_json(json_array_get(objects, i), &fragment, &checked_when_stored) ||
            !merge_belongs(report, &fragment))
            continue;
        merge(report, &fragment);
        has_merged = true;
        if (heard && fragment.usage.checked_ms != UNSET)
            json_object_set_new(heard, fragment.job.node, json_integer(fragment.usage.checked_ms));
    }
    return has_merged;
}

bool history_merge(struct store *store, struct report *report, json_t *heard, struct error *error)
{
    merge_fragments(store, report, heard);
    return store_succeeded(store, error);
}

static void judge_and_store(struct store *store, struct history_entry *entry,
                            const struct report *report, const char *text)
{
    struct verdict verdict;
    diagnose(EVIDENCE_OF(report), &verdict);
    record_attempt(store, report, &verdict, text);
    if (entry->makes_events)
        event_queue_note_attempt(store, report, &verdict, wall_ms());
    entry->reason = verdict.reason;
}

static void store_merged(struct store *store, struct history_entry *entry,
                         const struct report *report)
{
    json_auto_t *object = report_to_json(report);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    judge_and_store(store, entry, report, text);
}

static void add_attempt(struct store *store, struct history_entry *entry)
{
    struct report whole = *entry->report;
    if (merge_fragments(store, &whole, NULL))
        store_merged(store, entry, &whole);
    else
        judge_and_store(store, entry, &whole, entry->text);
}

/* The latest stored attempt that the report is about. */
static bool find_whole(struct store *store, const struct report *report, enum stored_kind kind,
                       struct report *whole)
{
    json_auto_t *objects = record_list(store, kind, report->job.job_id);
    for (size_t i = 0; i < json_array_size(objects); i++) {
        struct error checked_when_stored;
        if (report_from_json(json_array_get(objects, i), whole, &checked_when_stored) &&
            (merge_belongs(whole, report) ||
             (report->role != ROLE_NODE_RECORD && merge_belongs(report, whole))))
            return true;
    }
    return false;
}

static bool add_whole(struct store *store, struct history_entry *entry)
{
    const struct report *report = entry->report;
    if (record_revision(store, report) >= max64(0, report->revision))
        return false;
    struct report presumed;
    if (find_whole(store, report, STORED_PRESUMED, &presumed))
        record_forget_attempt(store, &presumed);
    record_forget_running(store, report);
    add_attempt(store, entry);
    return true;
}

static bool add_fragment(struct store *store, struct history_entry *entry)
{
    const struct report *report = entry->report;
    struct report whole;
    bool has_whole = find_whole(store, report, STORED_ATTEMPTS, &whole);
    if (report->role == ROLE_RUNNING)
        return !(has_whole && whole.job.start_ms == report->job.start_ms) &&
               record_fragment(store, report, entry->text);

    bool is_presumed = report->role == ROLE_PRESUMED;
    if (is_presumed)
        record_forget_running(store, report);
    if (!record_fragment(store, report, entry->text))
        return false;
    /* A report that names its node knows more than one that only fills a gap. */
    if (has_whole && is_presumed && whole.role == ROLE_PRESUMED && !whole.job.node[0] &&
        report->job.node[0]) {
        record_forget_attempt(store, &whole);
        add_attempt(store, entry);
    } else if (has_whole) {
        merge(&whole, report);
        store_merged(store, entry, &whole);
    } else if (is_presumed) {
        add_attempt(store, entry);
    }
    return true;
}

bool history_add(struct store *store, struct history_entry *entry, struct error *error)
{
    entry->is_news = (entry->report->role == ROLE_ATTEMPT ? add_whole : add_fragment)(store, entry);
    return store_succeeded(store, error);
}
