#include "rules/retry/siblings.h"

#include "common/name_table.h"
#include "common/query.h"
#include "common/text.h"

#define FEWEST_FAILED_TASKS 3
/* A later rung is climbed sooner: the array has shown that its tasks are alike. */
#define FEWEST_AT_THIS_SIZE 2
/* A few outliers must not double a large array. */
#define SUCCESSES_PER_FAILURE_MAX 9

static void note(GHashTable *tasks, const struct report *report)
{
    name_table_add(tasks, job_label(&report->job).text);
}

static int64_t amount_of(const struct report *report, enum reason reason)
{
    return reason == REASON_OOM ? report->request.mem_mb : report->request.time_limit_s;
}

bool siblings_need_more(const struct report *failed, enum reason reason, const json_t *rows)
{
    g_autoptr(GHashTable) failures = name_table_new(NULL);
    g_autoptr(GHashTable) at_this_size = name_table_new(NULL);
    g_autoptr(GHashTable) successes = name_table_new(NULL);
    note(failures, failed);
    note(at_this_size, failed);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct report report;
        struct verdict verdict;
        struct error not_ours;
        const json_t *row = json_array_get(rows, i);
        if (!row_report(row, &report, &not_ours) || report.submission.id != failed->submission.id)
            continue;
        verdict_from_json(json_object_get(row, "verdict"), &verdict);
        if (verdict.reason == reason)
            note(failures, &report);
        if (verdict.reason == reason && amount_of(&report, reason) >= amount_of(failed, reason))
            note(at_this_size, &report);
        if (verdict.reason == REASON_OK && amount_of(&report, reason) <= amount_of(failed, reason))
            note(successes, &report);
    }
    return g_hash_table_size(failures) >= FEWEST_FAILED_TASKS &&
           g_hash_table_size(at_this_size) >= FEWEST_AT_THIS_SIZE &&
           g_hash_table_size(successes) <=
               SUCCESSES_PER_FAILURE_MAX * g_hash_table_size(at_this_size);
}
