#include "agent/past.h"

#include "agent/history.h"
#include "agent/listing.h"
#include "common/isolate.h"
#include "common/text.h"
#include "rules/changes.h"
#include "rules/sizing/suggestion.h"

#include <string.h>

#define RUNS_READ 8
#define DEADLINE_MS SECOND_MS

static bool is_of_same_script(const json_t *row, const struct report *own)
{
    return row_number(row, "script_digest") == own->submission.script_digest;
}

/* Jobs that are all called "wrap" are told apart by their scripts. */
static bool find_success(struct job *job, struct query query, struct report *success)
{
    bool has_name = query.key[0] || name_tells_jobs_apart(query.name);
    struct error not_ours;
    query.is_clean_success = 1;
    query.limit = has_name ? 1 : RUNS_READ;
    json_auto_t *rows = history_find_attempts(job, query);
    const json_t *latest = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if ((has_name || is_of_same_script(row, &job->report)) &&
            row_number(row, "end_ms") > row_number(latest, "end_ms"))
            latest = row;
    }
    return latest && row_report(latest, success, &not_ours);
}

static int64_t count_failures_here(struct job *job, struct query query)
{
    const struct report *own = &job->report;
    g_autoptr(GHashTable) starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    query.limit = RUNS_READ;
    json_auto_t *rows = history_find_attempts(job, query);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *node =
            json_string_value(json_object_get(json_object_get(row, "report"), "node"));
        struct verdict verdict;
        verdict_from_json(json_object_get(row, "verdict"), &verdict);
        bool is_here = g_strcmp0(node, own->job.node) == 0;
        if (!is_of_same_script(row, own) || row_number(row, "start_ms") == own->job.start_ms)
            continue;
        if (is_here ? verdict.reason == REASON_OK : reason_is_failure(verdict.reason))
            return 0;
        /* The hub and this node may both know an attempt. */
        if (is_here && reason_is_failure(verdict.reason))
            g_hash_table_add(starts,
                             g_strdup_printf("%" G_GINT64_FORMAT, row_number(row, "start_ms")));
    }
    return g_hash_table_size(starts);
}

struct edits {
    const struct job *job;
    int64_t since_ms;
    char names[sizeof((struct past *)NULL)->edited_files];
};

static bool find_edits(void *data, struct error *error)
{
    struct edits *edits = data;
    g_auto(GStrv) names = g_strsplit(edits->job->files.named_files, "\n", -1);
    if (chdir(edits->job->files.folder) < 0)
        return FAIL(error, "its folder cannot be entered: %m");
    for (char **name = names; *name; name++) {
        struct stat status;
        if (stat(*name, &status) == 0 && S_ISREG(status.st_mode) &&
            listing_changed_ms(&status) > edits->since_ms &&
            listing_changed_ms(&status) < edits->job->report.job.start_ms &&
            strlen(edits->names) + strlen(*name) + 2 < sizeof edits->names)
            TEXT_APPEND(edits->names, "%s%s", edits->names[0] ? ", " : "", *name);
    }
    return true;
}

void past_read(struct job *job)
{
    static struct past past;
    const struct report *own = &job->report;
    struct query query;
    if (job->has_read_past || own->job.batch != 1 || !own->job.name[0])
        return;
    job->has_read_past = true;
    fields_clear(query_fields, &query);
    TEXT_COPY(query.key, own->policy.retry_key);
    TEXT_COPY(query.name, query.key[0] ? "" : own->job.name);
    if (!find_success(job, query, &past.success))
        return;
    job->past = &past;
    past.failures_here =
        strcmp(past.success.job.node, own->job.node) != 0 ? count_failures_here(job, query) : 0;
    struct edits edits = {job, past.success.outcome.end_ms};
    if (job->files.named_files[0] && edits.since_ms < own->job.start_ms)
        job_try(job, isolate((struct isolation){"the job's files", DEADLINE_MS, &job->files.owner},
                             find_edits, &edits, sizeof edits, &job->error));
    TEXT_COPY(past.edited_files, edits.names);
}
