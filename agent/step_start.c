#include "agent/step_start.h"

#include "common/text.h"
#include "daemon/hub/start_slots.h"

#include <string.h>

#define SIBLINGS_READ 20

/* seen has a key for each restart count, as the hub and this node may both know an attempt. */
static void learn_from(const json_t *row, struct job *job, json_t *seen)
{
    struct agent_answer *answer = &job->answer;
    struct report report;
    struct error not_ours;
    const char *reason =
        json_string_value(json_object_get(json_object_get(row, "verdict"), "reason"));
    if (!reason || !row_report(row, &report, &not_ours))
        return;
    /* An attempt that left no trace on its node has no number to tell its submission by. */
    bool is_untold = report.submission.id == UNSET && report.outcome.failed_node[0];
    if (!is_untold && max64(0, report.submission.id) != job->agent_request->submission)
        return;
    int64_t first_mb =
        report.request.first_mem_mb > 0 ? report.request.first_mem_mb : report.request.mem_mb;
    if (first_mb > 0 && (answer->first_mem_mb == UNSET || first_mb < answer->first_mem_mb))
        answer->first_mem_mb = first_mb;
    if (report.job.job_id != job->agent_request->job_id)
        return;
    int64_t restarts = max64(0, report.job.restart_count);
    if (restarts > answer->last_restart_count) {
        TEXT_COPY(answer->last_reason, reason);
        answer->last_restart_count = restarts;
    }
    if (answer->first_restart_count == UNSET || restarts < answer->first_restart_count) {
        answer->first_restart_count = restarts;
        TEXT_COPY(answer->first_excluded, report.request.place.excluded);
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
    query.job_id = job->agent_request->job_id;
    json_auto_t *rows = job_find_attempts(job, query);
    json_auto_t *seen = json_object();
    if (job->agent_request->array_job_id != UNSET) {
        query.job_id = UNSET;
        query.family_id = job->agent_request->array_job_id;
        query.limit = SIBLINGS_READ;
        json_auto_t *siblings = job_find_attempts(job, query);
        json_array_extend(rows, siblings);
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        learn_from(json_array_get(rows, i), job, seen);
}

static void book_start_slot(struct job *job)
{
    const struct agent_request *agent_request = job->agent_request;
    struct slot_request turn = {agent_request->uid, agent_request->job_id, "",
                                agent_request->rate.interval_us, agent_request->longest_wait_ms};
    TEXT_COPY(turn.pool, agent_request->rate.pool);
    json_t *request = fields_to_json(slot_request_fields, &turn);
    json_object_set_new(request, "op", json_string("turn"));
    json_auto_t *answer = job_call_hub(job, request);
    const json_t *wait_ms = json_object_get(answer, "wait_ms");
    job->answer.slot_wait_ms = wait_ms ? json_integer_value(wait_ms) : UNSET;
    job->answer.slot_is_far = answer && !wait_ms;
}

void step_start(struct job *job)
{
    job->answer.has_hub = job->config->hub.host[0] != '\0';
    if (job->agent_request->submission != UNSET)
        read_history(job);
    if (job->agent_request->rate.interval_us > 0)
        book_start_slot(job);
}
