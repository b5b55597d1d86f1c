#include "agent/time_limit.h"

#include "agent/evidence.h"
#include "agent/lock.h"
#include "agent/retry.h"
#include "common/clock.h"
#include "common/job_state_file.h"
#include "rules/retry/machine.h"
#include "slurm/requeue.h"

#define ASK_AGAIN_MS (20 * SECOND_MS)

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

    lock_wait(LOCK_OF_JOB, job->call.job_id);
    if (!job_load(job))
        return UNSET;
    /* Judged as it will be once it has ended. Nothing is saved unless it is to be retried. */
    evidence_gather(job);
    job->report.outcome.slurm_state = STATE_TIMEOUT;
    evidence_judge(job);
    job->retry = retry_begin(&job->report);
    retry_advance(job, (struct step_result){STEP_DONE}, NULL);

    struct plan plan;
    if (job->retry.step != RETRY_PLAN || retry_plan(job, &plan).outcome != STEP_DONE)
        return UNSET;
    if (plan.over_time_s > 0 && wall_ms() < due_ms + (plan.over_time_s - 1) * SECOND_MS)
        return due_ms + plan.over_time_s * SECOND_MS;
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
