#include "cli/sizes.h"

#include "cli/ask.h"
#include "common/text.h"
#include "rules/verdict/advice.h"

#include <string.h>

/* Advice that is so far above what the job used needs a reason. */
#define FAR_FACTOR 4
#define FAR_MB 200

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

struct query query_for_its_kind(const struct report *report, bool is_whole_array)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.uid = report->job.uid;
    /* A key with %j or %A in it has no history beyond this job, but the pattern has. */
    bool is_of_one_job =
        strstr(report->policy.key_pattern, "%j") || strstr(report->policy.key_pattern, "%A");
    if (report->policy.key_pattern[0] && (is_whole_array || is_of_one_job))
        TEXT_COPY(query.key, report->policy.key_pattern);
    else if (report->policy.retry_key[0])
        TEXT_COPY(query.key, report->policy.retry_key);
    else if (name_tells_jobs_apart(report->job.name) && report->job.het_job_id == UNSET)
        TEXT_COPY(query.name, report->job.name);
    else if (report->job.array_job_id != UNSET)
        query.family_id = report->job.array_job_id;
    else
        query.job_id = report->job.job_id;
    return query;
}

static json_t *options_of(const struct ask *ask)
{
    json_t *words = json_array();
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (ask->amounts[resource] > 0)
            json_array_append_new(words,
                                  json_string(resource_option(resource, ask->amounts[resource],
                                                              ask->mem_per_cpu_mb, 0)
                                                  .text));
    return words;
}

json_t *sizes_options(const struct suggestion *suggestion)
{
    struct ask ask = suggestion_ask(suggestion);
    return options_of(&ask);
}

json_t *sizes_ladder_options(const struct suggestion *suggestion)
{
    struct ask_text retries;
    if (suggestion->ladder.start_mb <= 0)
        return NULL;
    struct ask ask = suggestion_ladder_ask(suggestion, &retries);
    json_t *words = options_of(&ask);
    json_array_append_new(words, json_string(retries.text));
    return words;
}

void drop_small_gains(struct ask *ask, const int64_t had[RESOURCE_COUNT])
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (!suggestion_is_worth_it(resource, ask->amounts[resource], had[resource]))
            ask->amounts[resource] = 0;
}

static void read_submitted(const json_t *job, int64_t amounts[RESOURCE_COUNT])
{
    amounts[RESOURCE_MEM] = row_number(json_array_get(job, 0), "mem_mb");
    amounts[RESOURCE_TIME] = row_number(json_array_get(job, 0), "time_limit_s");
    amounts[RESOURCE_CPUS] = UNSET;
}

void sizes_advise(const json_t *job, struct attempt *attempt)
{
    int64_t submitted[RESOURCE_COUNT];
    read_submitted(job, submitted);
    /* The tasks of an array all ask the same. */
    static char *asked;
    static struct suggestion suggestion;
    struct verdict *verdict = &attempt->verdict;
    bool is_memory = ask_is_only_for(&verdict->ask, RESOURCE_MEM);
    bool is_time = ask_is_only_for(&verdict->ask, RESOURCE_TIME);
    if (!is_memory && !is_time &&
        (verdict->reason != REASON_OK || verdict->hint == HINT_HIDDEN_FAILURE ||
         (verdict->hint == HINT_NONE && verdict->advice[0]) || ask_format(&verdict->ask).text[0]))
        return;
    struct query query = query_for_its_kind(&attempt->report, false);
    json_auto_t *question = fields_to_json(query_fields, &query);
    AUTO_FREE char *before = asked;
    asked = json_dumps(question, JSON_COMPACT);
    if (!asked || !before || strcmp(asked, before) != 0)
        sizes_fetch(query, &suggestion);
    /* The history may have moved on since an old failure, but the advice must still cure that. */
    if ((is_memory && suggestion.mem_mb <= attempt->report.request.mem_mb) ||
        (is_time && suggestion.time_limit_s <= max64(attempt->report.request.time_limit_s,
                                                     time_needed_s(EVIDENCE_OF(&attempt->report)))))
        return;
    int64_t peak_mb = attempt_peak_mb(&attempt->report);
    int64_t expected_mb = is_memory ? verdict->ask.amounts[RESOURCE_MEM] / 2 : peak_mb;
    verdict->ask = suggestion_ask(&suggestion);
    if (!is_memory && !is_time)
        drop_small_gains(&verdict->ask, submitted);
    verdict->ask.mem_per_gpu_mb =
        request_mem_per_gpu_mb(&attempt->report.request, verdict->ask.amounts[RESOURCE_MEM]);
    if (is_memory || is_time)
        verdict->ask.amounts[is_memory ? RESOURCE_TIME : RESOURCE_MEM] = 0;
    /* The limit of a job that runs in slices is its owner's choice, and any would be too short. */
    if ((attempt->report.checkpoint.earlier.count > 0 ||
         attempt->report.checkpoint.snapshot.was_restored == 1) &&
        !is_time)
        verdict->ask.amounts[RESOURCE_TIME] = 0;
    if (peak_mb > 0 && verdict->ask.amounts[RESOURCE_MEM] > max64(FAR_MB, FAR_FACTOR * expected_mb))
        TEXT_APPEND(verdict->advice, "%sIt peaked at %s, but others %s have needed far more.",
                    verdict->advice[0] ? " " : "", format_size(peak_mb).text,
                    query.key[0]    ? "with its key"
                    : query.name[0] ? "with its name"
                                    : "of its attempts or tasks");
}
