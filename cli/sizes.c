#include "cli/sizes.h"

#include "cli/ask.h"
#include "common/text.h"

#include <string.h>

static bool read_suggestion(const json_t *page, void *suggestion)
{
    struct error left_unset;
    fields_from_json(suggestion_fields, page, suggestion, &left_unset);
    return false;
}

enum exit_status sizes_fetch(struct query query, struct suggestion *suggestion)
{
    fields_clear(suggestion_fields, suggestion);
    return ask_pages("suggestion", query, read_suggestion, suggestion);
}

static struct query query_for_its_kind(const struct report *report)
{
    /* Slurm's names for jobs that were given none. */
    static const char *const nameless[] = {"", "wrap", "sbatch", "interactive", "bash", "sh"};
    struct query query;
    fields_clear(query_fields, &query);
    query.uid = report->uid;
    if (report->retry_key[0])
        TEXT_COPY(query.key, report->retry_key);
    else if (TEXT_FIND(report->name, nameless) < 0 && report->het_job_id == UNSET)
        TEXT_COPY(query.name, report->name);
    else if (report->array_job_id != UNSET)
        query.family_id = report->array_job_id;
    else
        query.job_id = report->job_id;
    return query;
}

void sizes_advise(struct attempt *attempt)
{
    /* The tasks of an array all ask the same. */
    static char *asked;
    static struct suggestion suggestion;
    struct verdict *verdict = &attempt->verdict;
    bool is_one_option = !strchr(verdict->ask, ' ');
    bool is_memory = is_one_option && (text_starts_with(verdict->ask, "--mem=") ||
                                       text_starts_with(verdict->ask, "--mem-per-cpu="));
    bool is_time = is_one_option && text_starts_with(verdict->ask, "--time=");
    if (!is_memory && !is_time && (verdict->reason != REASON_OK || verdict->ask[0]))
        return;
    struct query query = query_for_its_kind(&attempt->report);
    json_auto_t *question = fields_to_json(query_fields, &query);
    AUTO_FREE char *before = asked;
    asked = json_dumps(question, JSON_COMPACT);
    if (!asked || !before || strcmp(asked, before) != 0)
        sizes_fetch(query, &suggestion);
    /* The history may have moved on since an old failure, but the advice must still cure that. */
    if ((is_memory && suggestion.mem_mb <= attempt->report.mem_mb) ||
        (is_time && suggestion.time_limit_s <= attempt->report.time_limit_s))
        return;
    struct suggested_options options = suggestion_options(&suggestion);
    TEXT_COPY(verdict->ask, is_memory ? options.memory : is_time ? options.time : options.both);
}
