#include "agent/retry.h"

#include "agent/caller.h"
#include "agent/changes.h"
#include "agent/evidence.h"
#include "agent/history.h"
#include "agent/slot_file.h"
#include "agent/stored_retry.h"
#include "common/clock.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "rules/back_off.h"
#include "rules/retry/count.h"
#include "rules/retry/machine.h"
#include "rules/retry/policy.h"
#include "rules/retry/siblings.h"
#include "rules/retry/start_window.h"
#include "rules/retry/suspects.h"
#include "slurm/cluster.h"
#include "slurm/controller.h"
#include "slurm/requeue.h"
#include "slurm/timeout.h"

#include <inttypes.h>

#define FIRST_PAUSE_MS 500
/* Well below the time for which our epilog keeps a failed job from its dependents. */
#define LONGEST_PAUSE_MS (4 * SECOND_MS)
#define GIVE_UP_AFTER_MS DAY_MS
#define LONG_WAIT_MS (5 * SECOND_MS)

static struct step_result plan_with(struct job *job, const char *line, struct action *plan)
{
    const struct report *attempt = &job->report;
    struct options options = {0};
    struct error checked_at_start;
    options_from_line(&options, line, &checked_at_start);
    /* Nobody expects a retry then, so there is nothing to explain. */
    if (!policy_applies(attempt, &job->verdict, &options))
        return (struct step_result){STEP_REFUSED};
    char suspects[SUSPECTS_SIZE];
    json_auto_t *nodes = history_call_hub(job, json_pack("{s:s}", "op", "nodes"));
    suspects_from_answer(nodes, suspects, sizeof suspects);
    struct plan_input input = {
        attempt,
        &job->verdict,
        &options,
        retries_used(attempt->job.restart_count, attempt->policy.free_restarts),
        (double)(steady_us() % 1000) / 1000,
        wall_ms(),
        cluster_read,
        cluster_read_reservation,
        suspects,
    };
    return plan_retry(&input, plan);
}

struct step_result retry_plan(struct job *job, struct action *plan)
{
    /* The last verdict may speak of a resume that has not come about. */
    evidence_judge(job);
    struct step_result result = plan_with(job, job->report.policy.retry_options, plan);
    enum site_mode mode = result.outcome == STEP_DONE ? job_site(job)->mode : MODE_ON;
    if (mode != MODE_ON) {
        result.outcome = STEP_REFUSED;
        error_set(&result.words, "the site has since set mode=%s", site_mode_names[mode]);
    }
    return result;
}

void retry_observe(struct job *job)
{
    struct observation *observed = &job->report.observed;
    struct action plan;
    bool could_requeue = job->facts.may_requeue || job->report.policy.retry_is_default != 1;
    if (observed->retry_options[0] && could_requeue && job->report.action.state == ACTION_NONE &&
        plan_with(job, observed->retry_options, &plan).outcome == STEP_DONE)
        TEXT_COPY(observed->retry, plan.text);
}

/* The history gets it too, so that the hub can take over if this node dies. */
static void store(struct job *job)
{
    job_save(job);
    stored_retry_save(job);
    history_deliver(job);
}

/* If the last job to take a slot was cancelled, so most likely was its whole array. */
static bool is_abandoned(int64_t job_id)
{
    static struct job_facts facts;
    struct error keeps_its_slots;
    return controller_find_job(job_id, UNSET, &facts, &keeps_its_slots) &&
           facts.outcome.slurm_state == STATE_CANCELLED;
}

/* The requeue cannot wait, or the job would lose its dependents, so the new attempt does. */
static void keep_to_sites_rate(const struct job *job, struct next_attempt *next)
{
    int64_t per_minute = job->report.policy.site_retry_rate;
    if (per_minute <= 0)
        return;
    char path[64] = "";
    TEXT_APPEND(path, AGENTS_FOLDER "/retries-%" PRId64, job->report.job.uid);
    int64_t interval_ms = divide_up(MINUTE_MS, per_minute);
    struct slot slot = slot_file_book(path, interval_ms, &job->report.job);
    if (slot.wait_ms > LONG_WAIT_MS && slot.other_job_id != UNSET &&
        is_abandoned(slot.other_job_id)) {
        unlink(path);
        slot = slot_file_book(path, interval_ms, &job->report.job);
    }
    int64_t delay_ms =
        max64(next->delay_ms, cleanup_allowance_ms(&job->report.request, &job->facts)) +
        slot.wait_ms;
    next->delay_ms = max64(next->delay_ms, start_window_delay_ms(next, delay_ms, wall_ms()));
}

void retry_advance(struct job *job, struct step_result result, const struct action *plan)
{
    struct retry before = job->retry;
    struct retry_event event = {before.serial, result, &job->facts, plan};
    job->retry = retry_next(before, &job->report, &event);

    if (before.step == RETRY_PLAN && action_is_unfinished(&job->retry.action))
        keep_to_sites_rate(job, &job->retry.action.next);
    job->report.action = job->retry.action;
    if (retry_needs_storing(&before, &job->retry))
        store(job);
}

/* Before this task leaves the node, and so makes room for the next. */
static void raise_siblings(struct job *job)
{
    struct report *attempt = &job->report;
    struct query query;
    fields_clear(query_fields, &query);
    query.family_id = attempt->job.array_job_id;
    json_auto_t *rows = history_find_attempts(job, query);
    struct job_change change =
        change_for_siblings(attempt->job.uid, &attempt->request, &attempt->action.next);
    if (siblings_need_more(attempt, job->verdict.reason, rows) &&
        requeue_raise_siblings(&attempt->job, &change))
        TEXT_APPEND(attempt->action.text, ", and so for the tasks that are waiting");
}

static struct step_result take_step(struct job *job, struct action *plan)
{
    if (job->retry.step == RETRY_PLAN)
        return retry_plan(job, plan);
    if (job->retry.step == RETRY_CHANGE)
        return changes_send(job);
    struct step_result result = requeue_take_step(&job->retry, &job->report, &job->facts);
    if (job->retry.step == RETRY_LOOK) {
        evidence_gather(job);
        evidence_judge(job);
    }
    return result;
}

/* False if there is no use in asking again. */
static bool wait_for_controller(struct job *job, int64_t silences)
{
    /* Without the time limit, an exit 0 at the warning cannot be told from the end of the work. */
    bool may_be_slice = job->report.checkpoint.path[0] && job->report.request.warning_signal > 0;
    if (job->verdict.reason == REASON_OK && !may_be_slice &&
        !action_is_unfinished(&job->report.action))
        return false;
    if (wall_ms() > job->report.outcome.end_ms + GIVE_UP_AFTER_MS) {
        job->retry = retry_abandon(job->retry, "the controller did not answer for a day");
        job->report.action = job->retry.action;
        return false;
    }
    if (silences == 0)
        store(job);
    /* With the short timeout, a controller that is only slow would never get to answer. */
    controller_timeout_ms = CONTROLLER_LONG_TIMEOUT_MS;
    sleep_ms(back_off_ms(FIRST_PAUSE_MS, silences, LONGEST_PAUSE_MS));
    job->daemon_is_away = job->hub_is_away = false;
    return true;
}

void retry_finish(struct job *job)
{
    if (!job->is_stored && (job->report.outcome.exit_code != 0 || job->report.usage.oom_kills > 0 ||
                            job->report.checkpoint.path[0]))
        stored_retry_save(job);
    for (int64_t silences = 0; job->retry.step != RETRY_DONE;) {
        struct action plan;
        struct step_result result = take_step(job, &plan);
        retry_advance(job, result, &plan);
        if (result.outcome != STEP_NO_ANSWER)
            continue;
        if (silences == 0)
            agent_log(result.words.text);
        if (!wait_for_controller(job, silences++))
            return;
    }
    if (job->report.action.state == ACTION_RETRIED && job->report.action.raises_siblings == 1)
        raise_siblings(job);
}
