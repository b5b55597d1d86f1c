#include "agent/retry.h"

#include "agent/output.h"
#include "agent/peers.h"
#include "agent/retry_rate.h"
#include "common/clock.h"
#include "common/job_state_file.h"
#include "common/text.h"
#include "rules/controller_facts.h"
#include "rules/retry/plan.h"
#include "rules/retry/siblings.h"
#include "rules/verdict/evidence.h"
#include "slurm/requeue.h"

#include <string.h>

#define ASK_AGAIN_MS (20 * SECOND_MS)

/* What the next edit writes. */
static struct action action;
static bool is_at_time_limit;

static bool action_is(const struct report *report, enum action_state state)
{
    return report->action.state == state;
}

bool retry_is_unfinished(const struct report *report)
{
    return action_is(report, ACTION_PLANNED) || action_is(report, ACTION_REQUEUED);
}

static void write_action(struct job *job)
{
    job->report.action = action;
    if (is_at_time_limit && action_has_requeued(&action))
        job->report.outcome.slurm_state = STATE_TIMEOUT;
}

static void store(struct job *job, enum action_state state)
{
    action.state = state;
    job_update(job, write_action);
    job_deliver(job);
}

/* As it does after a node's failure, unless the job may not be requeued. */
static bool slurm_has_requeued(const struct job *job)
{
    return job->facts.exists && job->facts.job.restart_count > job->report.job.restart_count;
}

static void give_up(struct job *job, const char *why)
{
    action.text[0] = '\0';
    TEXT_APPEND(action.text, "%s: %s",
                job->report.outcome.failed_node[0] && slurm_has_requeued(job)
                    ? "requeued unchanged by Slurm, not by --retry"
                    : "not retried",
                why);
    store(job, ACTION_STOPPED);
}

static enum plan_outcome make_plan(struct job *job, const struct report *report, struct plan *plan)
{
    struct options options = {0};
    struct verdict verdict;
    options_from_line(&options, report->policy.retry_options, &plan->why_not);
    diagnose(EVIDENCE_OF(report), &verdict);
    if (report->job.het_job_id != UNSET) {
        error_set(&plan->why_not, "a heterogeneous job's components cannot be changed one by one");
        return PLAN_STOP;
    }
    if (report->outcome.failed_node[0] && slurm_has_requeued(job) &&
        job->facts.outcome.slurm_state != STATE_PENDING) {
        error_set(&plan->why_not, "it had left the queue again by the time that this was seen");
        return PLAN_STOP;
    }
    int64_t used = max64(0, report->job.restart_count - max64(0, report->policy.preemptions));
    enum plan_outcome outcome;
    while ((outcome = plan_retry(report, &verdict, &options, used, job->agent_request, plan)) ==
               PLAN_NO_CONTROLLER &&
           job_waits_for_controller(job))
        continue;
    return outcome;
}

static void adopt_plan(const struct report *report, const struct plan *plan)
{
    action.next = plan->next;
    action.raises_siblings = plan->raises_siblings ? 1 : UNSET;
    action.next.delay_ms = retry_rate_delay_ms(report->policy.site_retry_rate, plan->next.delay_ms);
    describe_change(report, &action.next, action.text, sizeof action.text);
}

/* Before this task leaves the node, and so makes room for the next. */
static void raise_siblings(struct job *job)
{
    struct query query;
    struct verdict verdict;
    int64_t raised = 0;
    fields_clear(query_fields, &query);
    query.family_id = job->report.job.array_job_id;
    diagnose(EVIDENCE_OF(&job->report), &verdict);
    json_auto_t *rows = job_find_attempts(job, query);
    if (siblings_need_more(&job->report, verdict.reason, rows) &&
        job_try(job, requeue_raise_siblings(&job->report, &action.next, job->agent_request, &raised,
                                            &job->error)) &&
        raised > 0)
        TEXT_APPEND(action.text, ", and so for the tasks that are waiting");
}

static void carry_out(struct job *job)
{
    struct error error;
    while (retry_is_unfinished(&job->report)) {
        bool is_requeued = action_is(&job->report, ACTION_REQUEUED);
        enum requeue_outcome outcome =
            is_requeued ? requeue_apply(&job->report, &action.next, job->agent_request, &error)
                        : requeue_job(&job->report, job->agent_request, &error);
        if (outcome == REQUEUE_NO_ANSWER && !job_waits_for_controller(job))
            return;
        if (outcome == REQUEUE_DONE && is_requeued && action.raises_siblings == 1)
            raise_siblings(job);
        if (outcome == REQUEUE_REFUSED && is_requeued)
            TEXT_APPEND(action.text, " was refused (%s)", error.text);
        if (outcome == REQUEUE_REFUSED && !is_requeued)
            give_up(job, error.text);
        else if (outcome != REQUEUE_NO_ANSWER)
            store(job, is_requeued ? ACTION_RETRIED : ACTION_REQUEUED);
    }
}

static void decide_and_store(struct job *job)
{
    struct verdict verdict;
    struct plan plan;
    diagnose(EVIDENCE_OF(&job->report), &verdict);
    /* Nobody expects a retry after these, so there is nothing to explain. */
    if (verdict.reason == REASON_OK || verdict.reason == REASON_CANCELLED ||
        verdict.reason == REASON_PREEMPTED)
        return;
    bool is_last_chance = strcmp(job->agent_request->verb, AGENT_EPILOG) == 0;
    enum plan_outcome outcome = PLAN_NO_CONTROLLER;
    error_set(&plan.why_not, "the controller did not answer");
    if (job->facts.exists)
        outcome = make_plan(job, &job->report, &plan);
    if (outcome == PLAN_RETRY) {
        adopt_plan(&job->report, &plan);
        store(job, ACTION_PLANNED);
    } else if (outcome == PLAN_STOP || is_last_chance) {
        give_up(job, plan.why_not.text);
    }
}

void retry_after_end(struct job *job)
{
    if (!job->report.policy.retry_options[0])
        return;
    action = job->report.action;
    if (action.state == ACTION_NONE)
        decide_and_store(job);
    carry_out(job);
}

/* Returns when to come back, or UNSET. */
static int64_t requeue_if_due(struct job *job)
{
    if (!job_ask_controller(job) || job->facts.outcome.slurm_state == STATE_SUSPENDED)
        return wall_ms() + ASK_AGAIN_MS;
    if (job->facts.outcome.slurm_state != STATE_RUNNING)
        return UNSET;
    int64_t due_ms = job->facts.limit_ms - AGENT_TIME_LIMIT_LEAD_MS;
    if (wall_ms() < due_ms - SECOND_MS)
        return due_ms;

    /* Judged as it will be once it has ended. */
    struct report ended = job->report;
    merge_controller_facts(&ended, &job->facts);
    struct plan plan;
    ended.outcome.slurm_state = STATE_TIMEOUT;
    job_try(job, output_scan(job->agent_request, job->config->signatures, &ended, &job->error));
    peers_merge(job, &ended);
    if (make_plan(job, &ended, &plan) != PLAN_RETRY)
        return UNSET;
    if (plan.over_time_s > 0 && wall_ms() < due_ms + (plan.over_time_s - 1) * SECOND_MS)
        return due_ms + plan.over_time_s * SECOND_MS;
    if (job_flag_is_raised(job->agent_request->job_id, JOB_FLAG_SCRIPT_ENDED))
        return UNSET;

    action = job->report.action;
    adopt_plan(&ended, &plan);
    is_at_time_limit = true;
    job_update(job, job_mark_end);
    store(job, ACTION_PLANNED);
    carry_out(job);
    return UNSET;
}

void retry_at_time_limit(struct job *job)
{
    job_update(job, NULL);
    job->answer.come_back_ms = requeue_if_due(job);
}
