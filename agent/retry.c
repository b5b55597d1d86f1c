#include "agent/retry.h"

#include "agent/array.h"
#include "agent/changes.h"
#include "agent/evidence.h"
#include "agent/files/tracker.h"
#include "agent/gpu/faults.h"
#include "agent/history.h"
#include "agent/journal.h"
#include "agent/prompt_start.h"
#include "agent/slot_file.h"
#include "agent/step/sampler.h"
#include "common/clock.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "rules/back_off.h"
#include "rules/retry/avoid.h"
#include "rules/retry/count.h"
#include "rules/retry/driver.h"
#include "rules/retry/machine.h"
#include "rules/retry/plan.h"
#include "rules/retry/policy.h"
#include "rules/retry/siblings.h"
#include "rules/retry/start_window.h"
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
    /* A success or a cancel is not retried, and needs no explanation of that. */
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

static struct step_result retry_plan(struct job *job, struct action *plan)
{
    /* Judge again: the last verdict may say "resumed" for a requeue that never took effect. */
    evidence_judge(job);
    struct step_result result = plan_with(job, job->report.policy.retry_options, plan);
    enum site_mode mode = result.outcome == STEP_DONE ? job_site(job)->mode : MODE_ON;
    if (mode != MODE_ON) {
        result.outcome = STEP_REFUSED;
        error_set(&result.words, "the site has since set mode=%s", site_mode_names[mode]);
    }
    if (result.outcome == STEP_DONE && !(array_allows_retry(job, &plan->next, &result.words) &&
                                         tracker_plan(job, &plan->next, &result.words)))
        result.outcome = STEP_REFUSED;
    return result;
}

struct step_result retry_rehearse(struct job *job, struct action *plan)
{
    const struct report *report = &job->report;
    return plan_with(job,
                     report->observed.is_observed == 1 ? report->observed.retry_options
                                                       : report->policy.retry_options,
                     plan);
}

void retry_observe(struct job *job)
{
    struct observation *observed = &job->report.observed;
    struct action plan;
    bool could_requeue = job->facts.may_requeue || job->report.policy.retry_is_default != 1;
    if (observed->retry_options[0] && could_requeue && job->report.action.state == ACTION_NONE &&
        retry_rehearse(job, &plan).outcome == STEP_DONE)
        TEXT_COPY(observed->retry, plan.text);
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

/* The history gets it too, so that the hub can take over if this node dies. */
static void store(void *context, bool has_new_plan)
{
    struct job *job = context;
    if (has_new_plan)
        keep_to_sites_rate(job, &job->retry.action.next);
    job->report.action = job->retry.action;
    job->stored_retry = job->retry;
    job_save(job);
    journal_save(job, SURVIVES_POWER_CUT);
    history_tell(job);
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

static struct step_result look(struct job *job)
{
    struct step_result result = {STEP_DONE};
    if (!job->is_at_time_limit || job->retry.serial > 0)
        result = requeue_take_step(&job->retry, &job->report, &job->facts);
    evidence_gather(job);
    /* Judged as it will be once Slurm has ended it. */
    if (job->is_at_time_limit && job->facts.outcome.slurm_state == STATE_RUNNING)
        job->report.outcome.slurm_state = STATE_TIMEOUT;
    evidence_judge(job);
    return result;
}

void retry_judge_at_limit(struct job *job)
{
    job_load(job);
    retry_take_up(job);
    job->is_at_time_limit = true;
    look(job);
    job->is_at_time_limit = job->has_listed_checkpoint = false;
}

bool retry_awaits_preemption(const struct job *job)
{
    return job->is_at_close && job->facts.ends_as_preempted && job->report.checkpoint.path[0] &&
           job->report.policy.retry_options[0];
}

static struct step_result take_step(void *context, struct action *plan)
{
    struct job *job = context;
    if (job->retry.step == RETRY_LOOK)
        return look(job);
    struct step_result unsafe = {STEP_UNSAFE};
    /* Its files are set aside after the requeue, which cannot wait, and before it can start. */
    if (job->retry.step == RETRY_CHANGE)
        return tracker_undo(job, &unsafe.words) ? changes_send(job) : unsafe;
    if (job->retry.step != RETRY_PLAN)
        return requeue_take_step(&job->retry, &job->report, &job->facts);
    if (retry_awaits_preemption(job))
        return (struct step_result){STEP_REFUSED};
    struct step_result result = retry_plan(job, plan);
    /* A script that has ended meanwhile may have finished its work. */
    return job->is_at_time_limit && !script_is_running(job) ? (struct step_result){STEP_REFUSED}
                                                            : result;
}

static bool drive(struct job *job, enum retry_step until)
{
    const struct retry_driver driver = {&job->retry, &job->report, &job->facts,
                                        take_step,   store,        job};
    return retry_drive(&driver, until, &job->error);
}

void retry_take_up(struct job *job)
{
    job->retry = retry_begin(&job->report);
    job->retry.requeues = max64(job->retry.requeues, job->stored_retry.requeues);
    job->retry.is_slurms_requeue = max64(0, job->stored_retry.is_slurms_requeue);
    TEXT_COPY(job->retry.refusal, job->stored_retry.refusal);
}

/* False if there is no use in asking again. */
static bool plan_to_ask_again(struct job *job)
{
    /* Without the time limit, an exit 0 at the warning cannot be told from the end of the work. */
    bool may_be_slice = job->report.checkpoint.path[0] && job->report.request.warning_signal > 0;
    job_try(job, job->silences > 0);
    if (job->verdict.reason == REASON_OK && !may_be_slice &&
        !action_is_unfinished(&job->report.action))
        return false;
    if (wall_ms() > job->report.outcome.end_ms + GIVE_UP_AFTER_MS) {
        job->retry = retry_abandon(job->retry, "the controller did not answer for a day");
        job->report.action = job->retry.action;
        return false;
    }
    if (job->silences == 0)
        store(job, false);
    /* With the short timeout, a controller that is only slow would never get to answer. */
    controller_timeout_ms = CONTROLLER_LONG_TIMEOUT_MS;
    job->due.controller_ms =
        steady_ms() + back_off_ms(FIRST_PAUSE_MS, job->silences++, LONGEST_PAUSE_MS);
    return true;
}

bool retry_go_on(struct job *job)
{
    if (!drive(job, RETRY_DONE))
        return !plan_to_ask_again(job);
    if (job->report.action.state != ACTION_RETRIED)
        return true;
    prompt_start_arm(job);
    if (job->report.action.raises_siblings == 1)
        raise_siblings(job);
    return true;
}

void retry_requeue_now(struct job *job)
{
    tracker_note_stop(job);
    job_read_config(job);
    gpu_gather_faults(job);
    job_load(job);
    retry_take_up(job);
    job->is_at_time_limit = true;
    job_try(job, drive(job, RETRY_CHANGE));
    job->is_at_time_limit = job->has_listed_checkpoint = false;
}
