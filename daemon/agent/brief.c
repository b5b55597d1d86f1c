#include "daemon/agent/brief.h"

#include "common/query.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/hub/turns.h"

#include <string.h>

/* seen has a key for each restart count, as the hub and this node may both know an attempt. */
static void learn_from(const json_t *row, struct job *job, json_t *seen)
{
    struct errand_answer *answer = &job->answer;
    struct report report;
    struct error not_ours;
    const char *reason =
        json_string_value(json_object_get(json_object_get(row, "verdict"), "reason"));
    if (!reason || !report_from_json(json_object_get(row, "report"), &report, &not_ours) ||
        max64(0, report.submission) != job->errand->submission)
        return;
    int64_t restarts = max64(0, report.restart_count);
    if (restarts > answer->last_restart_count) {
        TEXT_COPY(answer->last_reason, reason);
        answer->last_restart_count = restarts;
    }
    if (answer->first_restart_count == UNSET || restarts < answer->first_restart_count) {
        answer->first_restart_count = restarts;
        answer->first_mem_mb = report.mem_mb;
        TEXT_COPY(answer->first_excluded, report.place.excluded);
    }
    struct label key = {""};
    TEXT_APPEND(key.text, "%lld", (long long)restarts);
    if (!json_object_get(seen, key.text)) {
        json_object_set_new(seen, key.text, json_true());
        answer->preemptions = max64(0, answer->preemptions) + (strcmp(reason, "PREEMPTED") == 0);
    }
}

static void read_history(struct job *job)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.job_id = job->errand->job_id;
    query.uid = job->errand->uid;
    json_auto_t *request = query_to_request("attempts", &query);
    json_auto_t *here = wire_call(job->config->socket, request, WIRE_JOB_DEADLINE_MS, &job->error);
    job_try(job, here);
    /* The hub's word comes first, as it has heard from all of an attempt's nodes. */
    json_auto_t *everywhere = job_call_hub(job, json_incref(request));
    json_auto_t *rows = json_array();
    json_auto_t *seen = json_object();
    json_array_extend(rows, json_object_get(everywhere, "attempts"));
    json_array_extend(rows, json_object_get(here, "attempts"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        learn_from(json_array_get(rows, i), job, seen);
}

static void book_turn(struct job *job)
{
    const struct errand *errand = job->errand;
    struct turn_request turn = {errand->uid, errand->job_id, "", errand->rate.interval_us,
                                errand->longest_wait_ms};
    TEXT_COPY(turn.pool, errand->rate.pool);
    json_t *request = fields_to_json(turn_fields, &turn);
    json_object_set_new(request, "op", json_string("turn"));
    json_auto_t *answer = job_call_hub(job, request);
    const json_t *wait_ms = json_object_get(answer, "wait_ms");
    job->answer.turn_wait_ms = wait_ms ? json_integer_value(wait_ms) : UNSET;
    job->answer.turn_is_far = answer && !wait_ms;
}

void brief(struct job *job)
{
    job->answer.has_hub = job->config->hub_host[0] != '\0';
    if (job->errand->submission != UNSET)
        read_history(job);
    if (job->errand->rate.interval_us > 0)
        book_turn(job);
}
