#include "cli/job_search.h"

#include "cli/ask.h"
#include "cli/attempts.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define PAGE 10
#define FAILURES_SEARCHED 2000

static struct query query_of_own(int64_t limit)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.uid = getuid();
    query.limit = limit;
    return query;
}

static bool find_in_page(const json_t *page, void *latest_job)
{
    static struct attempt attempt;
    struct report *latest = latest_job;
    const json_t *rows = json_object_get(page, "attempts");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        attempt_from_row(json_array_get(rows, i), &attempt);
        if (attempt.verdict.hint == HINT_RESUMED)
            continue;
        if (latest->job.job_id == UNSET || attempt.report.outcome.end_ms > latest->outcome.end_ms)
            *latest = attempt.report;
        return false;
    }
    return true;
}

enum exit_status job_search_latest_failure(struct job_name *name)
{
    static struct report latest;
    struct query query = query_of_own(PAGE);
    report_init(&latest);
    /* Each reason has an index, so no run of successes has to be read through. */
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        if (!reason_is_failure(reason))
            continue;
        TEXT_COPY(query.reason, reason_names[reason]);
        enum exit_status status = ask_pages("attempts", query, find_in_page, &latest);
        if (status != EXIT_ANSWERED)
            return status;
    }
    if (latest.job.job_id == UNSET)
        return complain(EXIT_NO_SUCH_JOB, "no job of yours has failed; retryd history lists them");
    *name = job_name_of(array_or_job_id(&latest.job), UNSET);
    return EXIT_ANSWERED;
}

static json_t *fetch_or_exit(struct query query)
{
    json_t *rows = json_array();
    enum exit_status status = attempts_fetch(query, rows);
    if (status != EXIT_ANSWERED)
        exit((int)status);
    return rows;
}

/* Each of these returns the job as it would be typed, which the caller frees, or NULL. */
static char *by_name(const char *word)
{
    static struct attempt latest;
    struct query query = query_of_own(1);
    TEXT_COPY(query.name, word);
    json_auto_t *rows = fetch_or_exit(query);
    if (json_array_size(rows) == 0)
        return NULL;
    attempt_from_row(json_array_get(rows, 0), &latest);
    return g_strdup_printf("%" PRId64, array_or_job_id(&latest.report.job));
}

/* The paths of a job's logs are stored only if it failed. */
static char *by_stored_path(const char *word)
{
    static struct attempt attempt;
    struct query query = query_of_own(FAILURES_SEARCHED);
    query.is_failure = 1;
    AUTO_FREE char *path = realpath(word, NULL);
    if (!path)
        return NULL;
    json_auto_t *rows = fetch_or_exit(query);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        attempt_from_row(json_array_get(rows, i), &attempt);
        if (strcmp(attempt.report.output.paths[0], path) == 0 ||
            strcmp(attempt.report.output.paths[1], path) == 0)
            return g_strdup(job_label(&attempt.report.job).text);
    }
    return NULL;
}

static char *id_in(const char *pattern, const char *word)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, word, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static char *by_slurms_log(const char *word)
{
    return id_in("(?:^|/)slurm-(\\d+(_\\d+)?)\\.(out|err)[^/]*$", word);
}

/* As %x-%j.out gives it. */
static char *by_own_log(const char *word)
{
    return id_in("[/._-](\\d+(_\\d+)?)\\.(out|err|log)$", word);
}

struct job_names job_search_arguments(int count, char **arguments)
{
    static char *(*const searches[])(const char *word) = {by_slurms_log, by_name, by_stored_path,
                                                          by_own_log};
    struct job_names names = {0};
    struct error error;
    for (int i = 0; i < count; i++) {
        size_t before = names.count;
        if (job_names_add(&names, arguments[i], &error))
            continue;
        names.count = before;
        g_autofree char *found = NULL;
        for (size_t way = 0; way < ARRAY_LENGTH(searches) && !found && *arguments[i]; way++)
            found = searches[way](arguments[i]);
        if (!found || !job_names_add(&names, found, &error))
            exit((int)complain(EXIT_USAGE, "%s. No job of yours with that name or log has ended",
                               error.text));
    }
    return names;
}
