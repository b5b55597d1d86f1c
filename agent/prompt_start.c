#include "agent/prompt_start.h"

#include "common/clock.h"
#include "rules/back_off.h"
#include "slurm/requeue.h"

/* After a longer delay, the scheduler's own next run is soon enough. */
#define LONGEST_DELAY_MS (30 * SECOND_MS)
#define TOLERABLE_WAIT_MS (10 * SECOND_MS)
#define AFTER_BEGIN_MS 100
#define LOOKS_MAX 6
/* Slurm counts in whole seconds. */
#define SLACK_MS (2 * SECOND_MS)

/* Any other begin time is the owner's own. */
static bool is_put_off_by_slurm(const struct job_facts *facts)
{
    return llabs(facts->begin_ms - facts->submit_ms - facts->site_requeue_wait_ms) <= SLACK_MS;
}

static bool awaits_next_attempt(struct job *job)
{
    return job_ask_controller(job) && job->facts.outcome.slurm_state == STATE_PENDING &&
           job->facts.job.restart_count == max64(0, job->report.job.restart_count) + 1;
}

/* Returns how long to wait before it is called again, or UNSET. */
static int64_t see_to_start(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    bool has_long_wait = job->next_start.requeue_wait_ms > TOLERABLE_WAIT_MS;
    bool was_clean_in_time = job->left_ms > 0 &&
                             job->left_ms < job->next_start.begin_ms - SECOND_MS &&
                             job->next_start.cleans_up_alone;
    struct job_change change = {0};
    if (has_long_wait && !was_clean_in_time) {
        if (job->next_start.looks == LOOKS_MAX || !awaits_next_attempt(job))
            return UNSET;
        if (facts->is_completing)
            return back_off_ms(SLACK_MS, job->next_start.looks++, LONGEST_DELAY_MS);
        if (is_put_off_by_slurm(facts)) {
            /* slurmd refuses a credential from the second in which it revoked the last one. */
            sleep_ms(min64(SLACK_MS, max64(0, facts->submit_ms + SLACK_MS - wall_ms())));
            change.begin_ms = wall_ms() - SECOND_MS;
        }
    }
    if (job->next_start.wakes_scheduler || change.begin_ms > 0)
        requeue_change(job->id, &change);
    return UNSET;
}

void prompt_start_arm(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    job->next_start.requeue_wait_ms = facts->site_requeue_wait_ms;
    job->next_start.cleans_up_alone =
        !facts->site_has_epilog && job->report.request.node_count <= 1;
    /* Passing a begin time is no event to Slurm, but any update has it run its scheduler. */
    job->next_start.wakes_scheduler =
        job->sent_change && facts->site_sched_interval_ms > TOLERABLE_WAIT_MS;
    if (job->begin_ms == 0 || job->begin_ms - wall_ms() > LONGEST_DELAY_MS ||
        (job->next_start.requeue_wait_ms <= TOLERABLE_WAIT_MS && !job->next_start.wakes_scheduler))
        return;
    job->next_start.begin_ms = divide_up(job->begin_ms, SECOND_MS) * SECOND_MS + AFTER_BEGIN_MS;
    job->due.prompt_start_ms = steady_ms() + job->next_start.begin_ms - wall_ms();
}

int64_t prompt_start(struct job *job)
{
    if (steady_ms() >= job->due.prompt_start_ms) {
        int64_t wait_ms = see_to_start(job);
        job->due.prompt_start_ms = wait_ms == UNSET ? NEVER_MS : steady_ms() + wait_ms;
    }
    return job->due.prompt_start_ms;
}
