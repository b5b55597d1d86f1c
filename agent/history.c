#include "agent/history.h"

#include "common/hub_client.h"
#include "common/spool.h"
#include "common/wire.h"
#include "slurm/cluster.h"

#define HUB_DEADLINE_MS (2 * SECOND_MS)

static json_t *call_daemon(struct job *job, json_t *request)
{
    if (job->daemon_is_away)
        return NULL;
    json_t *answer = wire_call(job->config.socket, request, WIRE_JOB_DEADLINE_MS, &job->error);
    job->daemon_is_away = !job_try(job, answer);
    return answer;
}

json_t *history_call_hub(struct job *job, json_t *request)
{
    json_t *answer = NULL;
    if (job->config.hub.host[0] && !job->hub_is_away) {
        answer = hub_call(&job->config, request, HUB_DEADLINE_MS, &job->error);
        /* One of another release lacks the attempts that wait on their nodes. */
        job->hub_is_away = !job_try(job, answer) || !hub_has_our_release(answer);
    }
    json_decref(request);
    return answer;
}

json_t *history_find_attempts(struct job *job, struct query query)
{
    query.uid = job->files.owner.uid;
    query.as_is = 1;
    json_auto_t *request = query_to_request("attempts", &query);
    json_auto_t *here = call_daemon(job, request);
    /* The hub's word comes first, as it has heard from all of an attempt's nodes. */
    json_auto_t *everywhere = history_call_hub(job, json_incref(request));
    json_t *rows = json_array();
    json_array_extend(rows, json_object_get(everywhere, "attempts"));
    json_array_extend(rows, json_object_get(here, "attempts"));
    return rows;
}

json_t *history_find_briefs(struct job *job, struct query query)
{
    query.uid = job->files.owner.uid;
    query.as_is = 1;
    json_auto_t *request = query_to_request("briefs", &query);
    json_auto_t *answer = job->config.hub.host[0] ? history_call_hub(job, json_incref(request))
                                                  : call_daemon(job, request);
    return json_incref(json_object_get(answer, "briefs"));
}

bool history_is_whole(struct job *job)
{
    if (job->config.hub.host[0])
        return !job->hub_is_away;
    return !job->daemon_is_away && spool_count(job->config.spool) <= 0 && cluster_has_one_node();
}

bool history_book_slot(struct job *job, const struct slot_request *slot, int64_t *wait_ms)
{
    json_t *request = fields_to_json(slot_request_fields, slot);
    json_object_set_new(request, "op", json_string("book-start"));
    json_auto_t *answer = history_call_hub(job, request);
    const json_t *wait = json_object_get(answer, "wait_ms");
    *wait_ms = wait ? json_integer_value(wait) : UNSET;
    return answer;
}

/* Takes the reference. */
static bool send_to_hub(struct job *job, json_t *report)
{
    json_auto_t *answer = history_call_hub(job, hub_forward_request(json_pack("[o]", report)));
    return json_is_true(json_array_get(json_object_get(answer, "stored"), 0));
}

static bool send_to_daemon(struct job *job, const struct report *report)
{
    json_auto_t *request =
        json_pack("{s:s, s:o}", "op", "store-report", "report", report_to_json(report));
    json_auto_t *answer = call_daemon(job, request);
    return answer;
}

bool history_send_to_hub(struct job *job, enum role role)
{
    json_t *report = report_to_json(&job->report);
    if (role != ROLE_ATTEMPT)
        json_object_set_new(report, "role", json_string(role_names[role]));
    return send_to_hub(job, report);
}

bool history_store_now(struct job *job, const struct report *report)
{
    return job->config.hub.host[0] ? send_to_hub(job, report_to_json(report))
                                   : send_to_daemon(job, report);
}

void history_tell(struct job *job)
{
    if (!send_to_daemon(job, &job->report))
        history_send_to_hub(job, job->report.role);
}

bool history_deliver(struct job *job)
{
    if (send_to_daemon(job, &job->report))
        return true;
    bool is_spooled = job_try(job, spool_put(job->config.spool, &job->report, &job->error));
    /* The next attempt will ask for this one, wherever it runs. */
    enum action_state state = job->report.action.state;
    bool is_urgent = !is_spooled || (state != ACTION_NONE && state != ACTION_STOPPED);
    return (is_urgent && history_send_to_hub(job, job->report.role)) || is_spooled;
}

bool history_store_success(struct job *job, const struct report *report)
{
    json_auto_t *request =
        json_pack("{s:s, s:o}", "op", "store-success", "report", report_to_json(report));
    json_auto_t *answer = call_daemon(job, request);
    return json_is_true(json_object_get(answer, "stored"));
}
