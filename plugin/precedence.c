#include "plugin/precedence.h"

static int64_t bits_of(const struct options *options)
{
    int64_t bits = 0;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        bits |= (int64_t)options->given[id] << id;
    return bits;
}

void precedence_apply(const struct options *typed, const struct launch *launch,
                      struct request *request)
{
    bool is_whole_job = launch->is_batch || launch->is_sole_step;
    int64_t jobs_own = bits_of(&request->job) & ~request->job_defaults;
    int64_t steps_own = jobs_own | bits_of(typed);
    request->has_options = steps_own != 0;
    request->step = *typed;
    options_fill(&request->step, &request->job);
    if (is_whole_job)
        request->job = request->step;
    request->asks_for_retries = options_want_retries(&request->job);
    request->jitter_per_task = !launch->is_batch && typed->given[OPTION_START_JITTER];

    /* Nobody at a terminal should be delayed or stopped by a default that they never typed. */
    struct options defaults = request->site.defaults;
    if (!launch->is_batch) {
        options_unset(&defaults, OPTION_START_JITTER);
        options_unset(&defaults, OPTION_STALL_LIMIT);
    }
    /* A jitter that was asked for is not replaced by the site's rate. */
    if (!launch->is_batch || request->step.jitter.max_ms > 0)
        options_unset(&defaults, OPTION_START_RATE);
    request->asks_for_stall_limit = typed->given[OPTION_STALL_LIMIT] ||
                                    (is_whole_job && request->job.given[OPTION_STALL_LIMIT]);
    request->site.rate_is_partitions &= !request->step.given[OPTION_START_RATE];
    options_fill(&request->job, &defaults);
    options_fill(&request->step, &defaults);
    /* Slurm queues a scrontab entry again by itself, and a change would hold for all later runs. */
    if (launch->is_cron) {
        options_unset_retries(&request->job);
        options_unset_retries(&request->step);
    }
    request->job_defaults = bits_of(&request->job) & ~(is_whole_job ? steps_own : jobs_own);
    request->step_defaults = bits_of(&request->step) & ~steps_own;
}

bool request_is_default(const struct request *request, enum option_id id)
{
    return request->step_defaults >> id & 1;
}

void request_drop_options(struct request *request)
{
    if (!request_is_default(request, OPTION_MEM_GUARD))
        request->dropped_guard = request->step.guard;
    for (enum option_id id = 0; id < OPTION_RETRY_KEY; id++) {
        options_unset(&request->job, id);
        options_unset(&request->step, id);
    }
}
