#include "rules/retry/siblings.h"

#include "common/query.h"
#include "common/text.h"

#define FEWEST_FAILED_TASKS 3
/* A later rung is climbed sooner: the array has shown that its tasks are alike. */
#define FEWEST_AT_THIS_SIZE 2
/* A few outliers must not double a large array. */
#define SUCCESSES_PER_FAILURE_MAX 9

static void note(json_t *tasks, const struct report *report)
{
    json_object_set_new(tasks, job_label(&report->job).text, json_true());
}

static int64_t amount_of(const struct report *report, enum reason reason)
{
    return reason == REASON_OOM ? report->request.mem_mb : report->request.time_limit_s;
}

bool siblings_need_more(const struct report *failed, enum reason reason, const json_t *rows)
{
    json_auto_t *failures = json_object();
    json_auto_t *at_this_size = json_object();
    json_auto_t *successes = json_object();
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
    return json_object_size(failures) >= FEWEST_FAILED_TASKS &&
           json_object_size(at_this_size) >= FEWEST_AT_THIS_SIZE &&
           json_object_size(successes) <=
               SUCCESSES_PER_FAILURE_MAX * json_object_size(at_this_size);
}
