#include "rules/retry/machine.h"

#include "common/text.h"
#include "rules/controller_facts.h"
#include "rules/retry/avoid.h"
#include "rules/retry/change.h"
#include "rules/retry/gres.h"

#include <inttypes.h>
#include <string.h>

/* A job can end between our look and our request. More often than this, something else is wrong. */
#define TRIES_MAX 3

const struct field retry_stored_fields[] = {
    NUMBER_FIELD(struct retry, requeues),
    NUMBER_FIELD(struct retry, is_slurms_requeue),
    TEXT_FIELD(struct retry, refusal),
    {NULL},
};

struct retry retry_begin(const struct report *attempt)
{
    return (struct retry){
        .step = attempt->action.state >= ACTION_RETRIED ? RETRY_DONE : RETRY_LOOK,
        .action = attempt->action,
        .requeues = action_is_unfinished(&attempt->action),
    };
}

bool retry_needs_storing(const struct retry *before, const struct retry *after)
{
    return after->requeues != before->requeues ||
           after->is_slurms_requeue != before->is_slurms_requeue ||
           strcmp(after->refusal, before->refusal) != 0;
}

static enum retry_step finish_as(struct retry *retry, const char *outcome, const char *why)
{
    char text[sizeof retry->action.text] = "";
    TEXT_APPEND(text, "%s: %s", outcome, why);
    fields_clear(action_fields, &retry->action);
    retry->action.state = ACTION_STOPPED;
    if (retry->requeues == 0)
        retry->action.requeuer = retry->restarts > 0 ? REQUEUED_BY_SLURM : REQUEUED_BY_NOBODY;
    TEXT_COPY(retry->action.text, text);
    return RETRY_DONE;
}

static enum retry_step stop(struct retry *retry, const char *why)
{
    bool is_slurms = retry->restarts > 0 && retry->requeues == 0;
    return finish_as(
        retry, is_slurms ? "requeued unchanged by Slurm, not by --retry" : "not retried", why);
}

struct action retry_leave_to_slurm(const struct report *attempt, enum exit_rule rule)
{
    struct action action;
    fields_clear(action_fields, &action);
    if (rule == EXIT_ENDS_JOB)
        return action;
    action.state = ACTION_LEFT_TO_SLURM;
    action.requeuer = REQUEUED_BY_SLURM;
    TEXT_APPEND(action.text, "left to Slurm, which %s a job that exits with code %" PRId64 " (%s)",
                rule == EXIT_HOLDS ? "requeues and holds" : "requeues", attempt->outcome.exit_code,
                rule == EXIT_HOLDS ? "RequeueExitHold" : "RequeueExit");
    return action;
}

static enum retry_step succeed(struct retry *retry)
{
    retry->action.state = ACTION_RETRIED;
    return RETRY_DONE;
}

static bool is_waiting(const struct retry *retry)
{
    return retry->state == STATE_PENDING && retry->restarts == 1;
}

static bool needs_change(const struct retry *retry, const struct report *attempt)
{
    return is_changed(&attempt->request, &retry->action.next);
}

static enum retry_step take_refusal(struct retry *retry, const struct report *attempt,
                                    const char *words)
{
    /* Keeping off suspect nodes was our own wish, and may be all that the site objects to. */
    if (retry->action.next.avoids_suspects == 1) {
        allow_suspects(&retry->action.next);
        describe_change(EVIDENCE_OF(attempt), &retry->action.next, retry->action.text,
                        sizeof retry->action.text);
        return RETRY_CHANGE;
    }
    if (!needs_change(retry, attempt))
        return succeed(retry);
    TEXT_APPEND(retry->refusal, "the change (%.120s) was refused: %s", retry->action.text, words);
    /* Slurm also refuses to change a job that runs again already, which must not be ended. */
    return RETRY_LOOK;
}

static void remember(struct retry *retry, const struct report *attempt,
                     const struct job_facts *facts)
{
    bool is_same_job = facts->exists && facts->job.uid == attempt->job.uid;
    retry->state = is_same_job ? facts->outcome.slurm_state : STATE_UNKNOWN;
    retry->restarts =
        is_same_job ? facts->job.restart_count - max64(0, attempt->job.restart_count) : 0;
    retry->exit_rule = is_same_job ? exit_rule_for(attempt, facts) : EXIT_ENDS_JOB;
    retry->may_requeue = facts->may_requeue;
    retry->site_requeues = facts->site_requeues;
    retry->site_has_filter = facts->site_has_filter;
    retry->site_keeps_gres_types = facts->site_keeps_gres_types;
}

/* Makes the action what the controller shows. False if that is no change at all. */
static bool adopt_granted(struct retry *retry, const struct report *attempt,
                          const struct job_facts *facts)
{
    struct next_attempt granted =
        change_as_granted(&attempt->request, &retry->action.next, &facts->request);
    if (needs_change(retry, attempt) && !is_changed(&attempt->request, &granted))
        return false;
    retry->action.next = granted;
    describe_change(EVIDENCE_OF(attempt), &granted, retry->action.text, sizeof retry->action.text);
    return true;
}

/* The requeue has been made, and the job has moved on without waiting for us. */
static enum retry_step on_job_gone(struct retry *retry, const struct report *attempt,
                                   const struct job_facts *facts)
{
    if (retry->state == STATE_UNKNOWN)
        return finish_as(retry, "lost from view",
                         "the controller forgot the job before it confirmed the retry");
    if (retry->state == STATE_CANCELLED && retry->restarts == 1)
        return finish_as(retry, "not retried",
                         retry->refusal[0] ? retry->refusal : "it was cancelled");
    if (adopt_granted(retry, attempt, facts))
        return succeed(retry);
    return finish_as(retry, "requeued unchanged", "it started again before it could be changed");
}

static enum retry_step on_look(struct retry *retry, const struct report *attempt,
                               const struct retry_event *event)
{
    remember(retry, attempt, event->facts);
    bool is_begun = retry->requeues > 0 || retry->is_slurms_requeue == 1;
    if (!is_begun || (retry->restarts <= 0 && retry->state != STATE_UNKNOWN)) {
        /* No requeue of ours has taken effect, so the plan is made anew from what is known now. */
        fields_clear(action_fields, &retry->action);
        return RETRY_PLAN;
    }
    if (retry->refusal[0] && retry->state == STATE_FAILED && retry->restarts == 1)
        return stop(retry, retry->refusal);
    if (!is_waiting(retry))
        return on_job_gone(retry, attempt, event->facts);
    retry->action.state = ACTION_REQUEUED;
    if (!retry->refusal[0])
        return RETRY_CHANGE;
    /* Slurm's own requeue is not ours to undo. */
    return retry->is_slurms_requeue == 1 ? stop(retry, retry->refusal) : RETRY_END_JOB;
}

/* NULL if Slurm could requeue it. */
static const char *bar_to_requeue(const struct retry *retry, const struct report *attempt,
                                  bool resumes)
{
    if (retry->state == STATE_UNKNOWN)
        return "the controller no longer knows it";
    if (retry->state == STATE_CANCELLED)
        return "it was cancelled";
    bool is_over = retry->state == STATE_COMPLETED || retry->state == STATE_PREEMPTED;
    if ((is_over && !resumes) || retry->restarts < 0)
        return "Slurm has ended it otherwise";
    if (retry->requeues >= TRIES_MAX)
        return "Slurm did not requeue it";
    if (!retry->may_requeue && retry->site_requeues)
        return "it was submitted with --no-requeue";
    /* The site's default is overridden only for a user who asked for retries. */
    if (!retry->may_requeue && attempt->policy.retry_is_default == 1)
        return "the site has JobRequeue=0; add --requeue";
    return NULL;
}

static enum retry_step on_plan(struct retry *retry, const struct report *attempt,
                               const struct retry_event *event)
{
    /* A requeue of ours would get round the site's hold, and is needless unless it changes the job.
     */
    bool changes_job =
        event->result.outcome == STEP_DONE && is_changed(&attempt->request, &event->plan->next);
    if (retry->exit_rule == EXIT_HOLDS || (retry->exit_rule == EXIT_REQUEUES && !changes_job)) {
        retry->action = retry_leave_to_slurm(attempt, retry->exit_rule);
        return RETRY_DONE;
    }
    /* A refusal with no words is of an ending after which nobody expects a retry. */
    if (event->result.outcome != STEP_DONE)
        return event->result.words.text[0] ? stop(retry, event->result.words.text) : RETRY_DONE;
    if (retry->restarts > 0 && !is_waiting(retry))
        return stop(retry, "it had left the queue again by the time that this was seen");
    if (retry->site_keeps_gres_types &&
        gres_changes_type(&attempt->request.gres, &event->plan->next.gres))
        return stop(
            retry,
            "Slurm 22.05 cannot change the type of a job's GRES. `retryd retry` submits it anew");
    const char *bar =
        retry->restarts > 0 ? NULL : bar_to_requeue(retry, attempt, event->plan->next.resumes == 1);
    if (bar)
        return stop(retry, bar);
    retry->action = *event->plan;
    retry->action.state = retry->restarts > 0 ? ACTION_REQUEUED : ACTION_PLANNED;
    if (retry->restarts > 0) {
        retry->is_slurms_requeue = 1;
        retry->action.requeuer = REQUEUED_BY_SLURM;
        return RETRY_CHANGE;
    }
    retry->requeues++;
    return retry->may_requeue ? RETRY_REQUEUE : RETRY_ALLOW_REQUEUE;
}

static enum retry_step on_request(struct retry *retry, const struct step_result *result,
                                  enum retry_step after)
{
    if (result->outcome == STEP_REFUSED)
        return stop(retry, result->words.text);
    return result->outcome == STEP_DONE ? after : RETRY_LOOK;
}

static enum retry_step on_allow_requeue(struct retry *retry, const struct report *attempt,
                                        const struct retry_event *event)
{
    (void)attempt;
    return on_request(retry, &event->result, RETRY_REQUEUE);
}

/* Slurm also accepts a requeue that does nothing. It is the change that proves it. */
static enum retry_step on_requeue(struct retry *retry, const struct report *attempt,
                                  const struct retry_event *event)
{
    (void)attempt;
    return on_request(retry, &event->result, RETRY_CHANGE);
}

static enum retry_step on_change(struct retry *retry, const struct report *attempt,
                                 const struct retry_event *event)
{
    const struct step_result *result = &event->result;
    if (result->outcome == STEP_UNSAFE) {
        TEXT_COPY(retry->refusal, result->words.text);
        return RETRY_LOOK;
    }
    /* Only a look can tell a job that has moved on from a filter that refuses with such a code. */
    if (result->outcome == STEP_WRONG_STATE &&
        (!is_waiting(retry) || ++retry->changes_too_late < TRIES_MAX))
        return RETRY_LOOK;
    retry->action.state = ACTION_REQUEUED;
    if (result->outcome != STEP_DONE)
        return take_refusal(retry, attempt, result->words.text);
    TEXT_COPY(retry->site_words, result->words.text);
    return retry->site_has_filter && needs_change(retry, attempt) ? RETRY_CONFIRM : succeed(retry);
}

static enum retry_step on_confirm(struct retry *retry, const struct report *attempt,
                                  const struct retry_event *event)
{
    remember(retry, attempt, event->facts);
    if (!is_waiting(retry))
        return on_job_gone(retry, attempt, event->facts);
    if (adopt_granted(retry, attempt, event->facts))
        return succeed(retry);
    return take_refusal(retry, attempt,
                        retry->site_words[0]
                            ? retry->site_words
                            : "the site's job_submit filter left the job as it was");
}

static enum retry_step on_end_job(struct retry *retry, const struct report *attempt,
                                  const struct retry_event *event)
{
    (void)attempt;
    if (event->result.outcome == STEP_REFUSED)
        return finish_as(retry, "requeued unchanged, and could not be cancelled", retry->refusal);
    return stop(retry, retry->refusal);
}

static enum retry_step (*const moves[RETRY_DONE])(struct retry *retry, const struct report *attempt,
                                                  const struct retry_event *event) = {
    [RETRY_LOOK] = on_look,
    [RETRY_PLAN] = on_plan,
    [RETRY_ALLOW_REQUEUE] = on_allow_requeue,
    [RETRY_REQUEUE] = on_requeue,
    [RETRY_CHANGE] = on_change,
    [RETRY_CONFIRM] = on_confirm,
    [RETRY_END_JOB] = on_end_job,
};

struct retry retry_next(struct retry retry, const struct report *attempt,
                        const struct retry_event *event)
{
    if (retry.step == RETRY_DONE || event->serial != retry.serial)
        return retry;
    retry.step = event->result.outcome == STEP_NO_ANSWER
                     ? RETRY_LOOK
                     : moves[retry.step](&retry, attempt, event);
    retry.serial++;
    return retry;
}

struct retry retry_abandon(struct retry retry, const char *why)
{
    /* An action that is under way stays as it is, and so says that it is not confirmed. */
    if (retry.action.state == ACTION_NONE)
        stop(&retry, why);
    retry.step = RETRY_DONE;
    return retry;
}
