#include "agent/prompt_start.h"

#include "common/clock.h"
#include "common/job_state_file.h"
#include "rules/back_off.h"
#include "slurm/requeue.h"

/* After a longer delay, the scheduler's own next run is soon enough. */
#define LONGEST_DELAY_MS (30 * SECOND_MS)
#define TOLERABLE_WAIT_MS (10 * SECOND_MS)
#define POLL_MS 100
#define LOOKS_MAX 6
/* Slurm counts in whole seconds. */
#define SLACK_MS (2 * SECOND_MS)

/* Returns whether this node had cleaned up well before then. */
static bool sleep_until(const struct job *job, int64_t begin_ms)
{
    bool is_clean = false;
    for (int64_t left_ms; (left_ms = begin_ms - wall_ms()) > 0 && left_ms < 2 * LONGEST_DELAY_MS;) {
        is_clean |= left_ms > SECOND_MS && job_state_is_removed(job->state_fd);
        sleep_ms(is_clean ? left_ms : min64(left_ms, POLL_MS));
    }
    return is_clean;
}

/* False if the job is not waiting for its next attempt any more, or never stops completing. */
static bool wait_for_cleanup(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    for (int64_t looks = 0; looks < LOOKS_MAX; looks++) {
        if (!job_ask_controller(job) || facts->outcome.slurm_state != STATE_PENDING ||
            facts->job.restart_count != max64(0, job->report.job.restart_count) + 1)
            return false;
        if (!facts->is_completing)
            return true;
        sleep_ms(back_off_ms(SLACK_MS, looks, LONGEST_DELAY_MS));
    }
    return false;
}

/* Any other begin time is the owner's own. */
static bool is_put_off_by_slurm(const struct job_facts *facts)
{
    return llabs(facts->begin_ms - facts->submit_ms - facts->site_requeue_wait_ms) <= SLACK_MS;
}

void prompt_start(struct job *job)
{
    const struct job_facts *facts = &job->facts;
    bool has_long_wait = facts->site_requeue_wait_ms > TOLERABLE_WAIT_MS;
    /* Passing a begin time is no event to Slurm, but any update has it run its scheduler. */
    bool needs_update = job->sent_change && facts->site_sched_interval_ms > TOLERABLE_WAIT_MS;
    if (job->report.action.state != ACTION_RETRIED || job->begin_ms == 0 ||
        job->begin_ms - wall_ms() > LONGEST_DELAY_MS || (!has_long_wait && !needs_update))
        return;

    bool is_clean = sleep_until(job, divide_up(job->begin_ms, SECOND_MS) * SECOND_MS + POLL_MS) &&
                    !facts->site_has_epilog && job->report.request.node_count <= 1;
    struct job_change change = {0};
    if (has_long_wait && !is_clean) {
        if (!wait_for_cleanup(job))
            return;
        if (is_put_off_by_slurm(facts)) {
            /* slurmd refuses a credential from the second in which it revoked the last one. */
            sleep_ms(min64(SLACK_MS, max64(0, facts->submit_ms + SLACK_MS - wall_ms())));
            change.begin_ms = wall_ms() - SECOND_MS;
        }
    }
    if (needs_update || change.begin_ms > 0)
        requeue_change(job->call.job_id, &change);
}
