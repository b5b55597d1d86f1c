/* What a step has asked for: its own options, over its job's, over the site's defaults. Pure. */
#pragma once

#include "common/site.h"
#include "plugin/launch.h"

struct request {
    struct site site;
    struct options job;  /* of the whole allocation */
    struct options step; /* the same, but for what was given to this srun */
    /* A bit for each option that only the site has given. We never complain of those to the job. */
    int64_t job_defaults;
    int64_t step_defaults;
    struct guard_option dropped_guard; /* its own, which the site's mode keeps from applying */
    bool has_options;                  /* any of its own, or of its job's */
    bool jitter_per_task;
    bool asks_for_stall_limit;
    bool asks_for_retries; /* by itself, not through the site's default */
};

/* The request comes with its site, and with the options and the job_defaults that it inherits. */
void precedence_apply(const struct options *typed, const struct launch *launch,
                      struct request *request);

bool request_is_default(const struct request *request, enum option_id id);

/* Leaves the step with nothing to apply. Its key stays, as that only names its record. */
void request_drop_options(struct request *request);
