#include "plugin/precedence.h"

void precedence_apply(const struct options *typed, const struct launch *launch,
                      struct request *request)
{
    bool is_whole_job = launch->is_batch || launch->is_sole_step;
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
}
