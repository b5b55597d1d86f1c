#include "agent/time_limit.h"

#include "agent/evidence.h"
#include "agent/lock.h"
#include "agent/retry.h"
#include "common/clock.h"
#include "common/job_state_file.h"
#include "rules/retry/machine.h"
#include "slurm/cluster.h"
#include "slurm/controller.h"
#include "slurm/requeue.h"

#define ASK_AGAIN_MS (20 * SECOND_MS)

#define WARN_AGAIN_MS (2 * SECOND_MS)

/* The controller gives its time in whole seconds. Our own clock may be fast, or slow. */
static int64_t controller_now_ms(const struct job_facts *facts)
{
    return min64(max64(wall_ms(), facts->now_ms), facts->now_ms + SECOND_MS - 1);
}

/* Each of these returns when to come back, or UNSET. */
static int64_t warn_if_due(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    const struct warning *warning = &job->call.warning;
    if (!job_ask_controller(job) || facts->outcome.slurm_state == STATE_SUSPENDED)
        return wall_ms() + ASK_AGAIN_MS;
    if (facts->outcome.slurm_state != STATE_RUNNING)
        return UNSET;
    int64_t left_ms = facts->limit_ms - warning->lead_s * SECOND_MS - controller_now_ms(facts);
    /* Not all at once, as somebody may lower the limit meanwhile. */
    if (left_ms > SECOND_MS / 2)
        return wall_ms() + (left_ms > 2 * MINUTE_MS ? left_ms / 2 : left_ms);
    if (job_flag_is_raised(job->call.job_id, JOB_FLAG_SCRIPT_ENDED))
        return UNSET;
    /* First, as the script may have exited before the controller's answer is here. */
    job_flag_raise(job->call.job_id, JOB_FLAG_WARNED);
    return job_try(job, controller_signal(job->call.job_id, (int)warning->signal,
                                          warning->is_for_script == 1, &job->error))
               ? UNSET
               : wall_ms() + WARN_AGAIN_MS;
}

void time_limit_warn(struct job *job)
{
    job->answer.come_back_ms = warn_if_due(job);
}

static int64_t requeue_if_due(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    if (!job_ask_controller(job) || facts->outcome.slurm_state == STATE_SUSPENDED)
        return wall_ms() + ASK_AGAIN_MS;
    bool is_running = facts->outcome.slurm_state == STATE_RUNNING;
    if (!is_running && (!facts->is_finished || facts->outcome.slurm_state == STATE_CANCELLED))
        return UNSET;
    int64_t left_ms = facts->limit_ms + AGENT_TIME_LIMIT_LAG_MS - controller_now_ms(facts);
    int64_t over_time_s = 0;
    if (is_running && left_ms <= 0 &&
        !job_try(job,
                 cluster_read_over_time(facts->request.place.partition, &over_time_s, &job->error)))
        return wall_ms() + ASK_AGAIN_MS;
    if (is_running && left_ms + over_time_s * SECOND_MS > 0)
        return wall_ms() + left_ms + over_time_s * SECOND_MS;

    lock_wait(LOCK_OF_JOB, job->call.job_id);
    if (!job_load(job))
        return UNSET;
    /* Judged as it will be once it has ended. Nothing is saved unless it is to be retried. */
    evidence_gather(job);
    if (is_running)
        job->report.outcome.slurm_state = STATE_TIMEOUT;
    evidence_judge(job);
    job->retry = retry_begin(&job->report);
    retry_advance(job, (struct step_result){STEP_DONE}, NULL);

    struct action plan;
    if (job->retry.step != RETRY_PLAN || retry_plan(job, &plan).outcome != STEP_DONE)
        return UNSET;
    if (job_flag_is_raised(job->call.job_id, JOB_FLAG_SCRIPT_ENDED) ||
        job_state_is_removed(job->state_fd))
        return UNSET;
    retry_advance(job, (struct step_result){STEP_DONE}, &plan);
    while (job->retry.step == RETRY_ALLOW_REQUEUE || job->retry.step == RETRY_REQUEUE)
        retry_advance(job, requeue_take_step(&job->retry, &job->report, &job->facts), NULL);
    return UNSET;
}

void time_limit_requeue(struct job *job)
{
    job->answer.come_back_ms = requeue_if_due(job);
}
