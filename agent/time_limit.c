#include "agent/time_limit.h"

#include "agent/extension.h"
#include "agent/journal.h"
#include "agent/output.h"
#include "agent/retry.h"
#include "agent/snapshot/snapshot.h"
#include "agent/step/sampler.h"
#include "common/clock.h"
#include "slurm/cluster.h"
#include "slurm/controller.h"

#define ASK_AGAIN_MS (20 * SECOND_MS)
#define WARN_AGAIN_MS (2 * SECOND_MS)
/* A script gets this long to set up its handler, even if the warning is due from its start. */
#define SETUP_MS (10 * SECOND_MS)
/* Slurm's shortest limit is a minute, so a job that ends sooner costs no request. */
#define FIRST_LOOK_MS (50 * SECOND_MS)
/* Slurm counts in whole seconds, so a job that ends within this long of its limit is in time. */
#define LAG_MS SECOND_MS
#define NOTICE_POLL_MS 500
/* A rescue begins this long before the limit, which leaves time for a slow controller. */
#define RESCUE_LEAD_MS (12 * SECOND_MS)
#define FIRST_RESCUE_MS (MINUTE_MS - RESCUE_LEAD_MS - 2 * SECOND_MS)
/* Slurm may send the warning of --signal this much early. */
#define EARLY_WARNING_MS MINUTE_MS

void time_limit_arm(struct job *job)
{
    if (job->script->plan.warning.is_ours == 1 && job->live.outcome.was_warned != 1)
        job->due.warning_ms = steady_ms() + SETUP_MS;
    if (job->live.policy.retry_options[0] || job->live.observed.retry_options[0])
        job->due.rescue_ms = steady_ms() + (job->snapshot ? FIRST_RESCUE_MS / 2 : FIRST_RESCUE_MS);
    if (job->live.policy.retry_options[0]) {
        job->due.time_limit_ms = steady_ms() + FIRST_LOOK_MS;
        job->due.slurms_notice_ms = steady_ms() + NOTICE_POLL_MS;
    }
}

/* The controller gives its time in whole seconds. Our own clock may be fast, or slow. */
static int64_t controller_now_ms(const struct job_facts *facts)
{
    return min64(max64(wall_ms(), facts->now_ms), facts->now_ms + SECOND_MS - 1);
}

/* Each of these returns how long to wait before it is called again, or UNSET. */
static int64_t warn_if_due(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    const struct step *script = job->script;
    const struct warning *warning = &script->plan.warning;
    int64_t setup_left_ms = script->page
                                ? script->begun_ms + SETUP_MS +
                                      min64(DAY_MS, max64(0, script->page->jitter_ms)) - steady_ms()
                                : 0;
    if (setup_left_ms > 0)
        return setup_left_ms;
    if (!job_ask_controller(job) || facts->outcome.slurm_state == STATE_SUSPENDED)
        return ASK_AGAIN_MS;
    if (facts->outcome.slurm_state != STATE_RUNNING)
        return UNSET;
    int64_t left_ms = facts->limit_ms - warning->lead_s * SECOND_MS - controller_now_ms(facts);
    /* Not all at once, as somebody may lower the limit meanwhile. */
    if (left_ms > SECOND_MS / 2)
        return left_ms > 2 * MINUTE_MS ? left_ms / 2 : left_ms;
    if (!job->is_off && !script_is_running(job))
        return UNSET;
    /* Note it before sending: the signal may arrive even if the controller's answer is lost. */
    job->live.outcome.was_warned = 1;
    if (!job->is_off)
        journal_save(job, SURVIVES_WRITER);
    return job_try(job, controller_signal(&facts->job, (int)warning->signal,
                                          warning->is_for_script == 1, &job->error))
               ? UNSET
               : WARN_AGAIN_MS;
}

/* A warning that is not yet sent moves with the limit, so the rescue comes before that. */
static int64_t rescue_lead_ms(const struct job *job)
{
    const struct warning *warning = &job->script->plan.warning;
    int64_t dump_ms =
        min64(max64(0, snapshot_lead_ms(job)), job->facts.request.time_limit_s * SECOND_MS / 3);
    return RESCUE_LEAD_MS + dump_ms + max64(0, warning->lead_s) * SECOND_MS +
           (warning->signal > 0 && warning->is_ours != 1 ? EARLY_WARNING_MS : 0);
}

static int64_t rescue_if_due(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    bool may_save = snapshot_lead_ms(job) != UNSET;
    if (!(may_save || extension_is_offered(job)) || !script_is_running(job) ||
        job->live.usage.stopped_by[0])
        return UNSET;
    if (!job_ask_controller(job) || facts->outcome.slurm_state == STATE_SUSPENDED)
        return min64(ASK_AGAIN_MS, RESCUE_LEAD_MS / 3);
    /* Whoever has lowered its limit wants it to end then. */
    bool was_lowered = facts->request.time_limit_s < job->known_limit_s;
    if (facts->outcome.slurm_state != STATE_RUNNING || facts->request.time_limit_s <= 0 ||
        was_lowered)
        return UNSET;
    job->known_limit_s = facts->request.time_limit_s;
    int64_t left_ms = facts->limit_ms - rescue_lead_ms(job) - controller_now_ms(facts);
    /* A snapshot takes longer as the job grows. */
    if (left_ms > 3 * SECOND_MS)
        return may_save && left_ms > 2 * MINUTE_MS ? left_ms / 2 : left_ms;
    if (extension_try(job))
        return 0;
    snapshot_start(job, SNAPSHOT_TIME);
    return UNSET;
}

static int64_t requeue_if_due(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    const struct task_page *page = job->script->page;
    /* Where Slurm has told the task its end, the first look can wait until then. */
    int64_t told_ms = page && !job->has_looked_at_limit
                          ? min64(page->end_s, FIELD_NUMBER_MAX / SECOND_MS) * SECOND_MS
                          : 0;
    job->has_looked_at_limit = true;
    if (told_ms > 0)
        return max64(0, told_ms + LAG_MS - wall_ms());
    if (!job_ask_controller(job) || facts->outcome.slurm_state == STATE_SUSPENDED)
        return ASK_AGAIN_MS;
    bool is_running = facts->outcome.slurm_state == STATE_RUNNING;
    if (!is_running && (!facts->is_finished || facts->outcome.slurm_state == STATE_CANCELLED))
        return UNSET;
    int64_t left_ms = facts->limit_ms + LAG_MS - controller_now_ms(facts);
    int64_t over_time_s = 0;
    if (is_running && left_ms <= 0 &&
        !job_try(job,
                 cluster_read_over_time(facts->request.place.partition, &over_time_s, &job->error)))
        return ASK_AGAIN_MS;
    if (is_running && left_ms + over_time_s * SECOND_MS > 0)
        return left_ms + over_time_s * SECOND_MS;
    job->due.slurms_notice_ms = NEVER_MS;
    retry_requeue_now(job);
    return UNSET;
}

/*
 * Slurm may end the job before we expect it to, and a script that traps the signal is slow to
 * follow. slurmstepd says so in the job's stderr. It writes little else, so that is read only after
 * it has.
 */
static int64_t look_for_slurms_notice(struct job *job)
{
    int64_t writes = script_stepd_writes(job);
    bool has_written = job->stepd_writes > 0 && writes != job->stepd_writes;
    job->stepd_writes = writes;
    if (!has_written || !output_has_slurms_notice(&job->files, job->id))
        return NOTICE_POLL_MS;
    job->has_looked_at_limit = true;
    job->due.time_limit_ms = 0;
    return UNSET;
}

static int64_t run_if_due(struct job *job, int64_t *due_ms, int64_t (*duty)(struct job *job))
{
    if (steady_ms() >= *due_ms) {
        int64_t wait_ms = duty(job);
        *due_ms = wait_ms == UNSET ? NEVER_MS : steady_ms() + wait_ms;
    }
    return *due_ms;
}

int64_t time_limit_tick(struct job *job)
{
    if (!job->script || job->script->has_lost_tasks || job->phase != PHASE_RUNNING)
        return NEVER_MS;
    int64_t due_ms = run_if_due(job, &job->due.rescue_ms, rescue_if_due);
    due_ms = min64(due_ms, run_if_due(job, &job->due.warning_ms, warn_if_due));
    due_ms = min64(due_ms, run_if_due(job, &job->due.slurms_notice_ms, look_for_slurms_notice));
    return min64(due_ms, run_if_due(job, &job->due.time_limit_ms, requeue_if_due));
}
