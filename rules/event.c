#include "rules/event.h"

/* A node that joins a hub hands over all its history, of which nobody wants to be told. */
#define NEWS_MS (3 * DAY_MS)

static const char *unless_empty(const char *text)
{
    return text[0] ? text : NULL;
}

bool is_final_failure(const struct report *report, const struct verdict *verdict)
{
    const struct action *action = &report->action;
    bool goes_on = (action->state != ACTION_NONE && action->state != ACTION_STOPPED) ||
                   action->requeuer == REQUEUED_BY_SLURM || verdict->hint == HINT_RESUMED ||
                   report->outcome.slurm_state == STATE_REQUEUED;
    return reason_is_failure(verdict->reason) && !goes_on;
}

json_t *event_of_attempt(const struct report *report, const struct verdict *verdict, int64_t now_ms)
{
    const struct job_identity *job = &report->job;
    if (!is_final_failure(report, verdict) ||
        max64(job->start_ms, report->outcome.end_ms) < now_ms - NEWS_MS)
        return NULL;
    struct ask_text ask = ask_format(&verdict->ask);
    return json_pack(
        "{s:s, s:s, s:s, s:I, s:o, s:s?, s:I, s:I, s:s, s:s?, s:s?, s:o, s:s?, s:s?, s:s?}",
        "event", "failure", "cluster", job->cluster, "job", job_label(job).text, "job_id",
        (json_int_t)job->job_id, "array",
        job->array_job_id == UNSET ? json_null() : json_integer(job->array_job_id), "name",
        unless_empty(job->name), "uid", (json_int_t)job->uid, "attempt",
        (json_int_t)attempt_number(job), "reason", reason_names[verdict->reason], "hint",
        unless_empty(hints[verdict->hint].name), "nodes",
        unless_empty(report->request.nodes[0] ? report->request.nodes : job->node), "evidence",
        verdict_evidence_json(verdict), "advice", unless_empty(verdict->advice), "ask",
        unless_empty(ask.text), "mail_user", unless_empty(report->submission.mail_user));
}

json_t *event_of_suspect(const json_t *row)
{
    json_t *event = json_pack("{s:s}", "event", "suspect-node");
    json_object_update(event, (json_t *)row);
    json_object_del(event, "settled");
    json_object_del(event, "out_of_service");
    return event;
}
