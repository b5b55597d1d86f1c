/* In the watcher: asks the controller, in one request, about all the reports that await it. */
#pragma once

#include "common/config.h"

/* All zeros but for the first at the start. */
struct late_facts {
    const struct config *config;
    char cluster[128]; /* whose jobs can be asked about in time; "" if none's */
    bool is_failing;

    /* Of the last round. */
    bool has_heard_daemon;
    bool is_hub;
    int64_t cost_ms;     /* to the controller */
    int64_t interval_ms; /* until the next, if nobody is waiting */
};

bool late_facts_round(struct late_facts *late, struct error *error);
