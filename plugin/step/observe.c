#include "plugin/step/observe.h"

#include "common/kernel_parts.h"
#include "common/text.h"

void observe_plan(const struct launch *launch, const struct request *request, int64_t memory_mb,
                  struct observation *observed)
{
    struct options assumed = {0};
    struct options options = request->step;
    struct error cannot_happen;
    options_set(&assumed, OPTION_MEM_GUARD, "", &cannot_happen);
    if (launch->is_batch && !launch->is_cron)
        options_set(&assumed, OPTION_RETRY, "", &cannot_happen);
    options_fill(&options, &assumed);

    fields_clear(observation_fields, observed);
    observed->is_observed = 1;
    bool falls_back = options.guard.mode == GUARD_AUTO &&
                      !(request->site.witness && kernel_part_is_loaded(PART_GUARD));
    observed->guard_mode = falls_back ? GUARD_ULIMIT : options.guard.mode;
    if (options.guard.mode != GUARD_OFF) {
        observed->guard_mb =
            guard_cap(&options.guard, request->site.max_guard, memory_mb, launch->tasks).limit_mb;
        observed->guard_stops = !options.guard.keep_going;
    }
    /* Only the hub could tell that the other nodes are idle too. */
    if (options.stall.idle_ms > 0 && launch->job_node_count <= 1 && !launch->is_heterogeneous)
        observed->stall_limit_ms = options.stall.idle_ms;
    if (launch->is_batch && options_want_retries(&options)) {
        char line[OPTIONS_LINE_SIZE];
        options_to_line(&options, line);
        TEXT_COPY(observed->retry_options, line);
    }
}
