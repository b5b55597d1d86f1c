/* What a step has asked for: its own options, over its job's, over the site's defaults. Pure. */
#pragma once

#include "common/site.h"
#include "plugin/launch.h"

struct request {
    struct site site;
    struct options job;  /* of the whole allocation */
    struct options step; /* the same, but for what was given to this srun */
    bool jitter_per_task;
    bool asks_for_stall_limit;
    bool asks_for_retries; /* by itself, not through the site's default */
};

/* The request comes with its site, and with the options that the step inherits from its job. */
void precedence_apply(const struct options *typed, const struct launch *launch,
                      struct request *request);
