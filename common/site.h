/* The site's defaults and ceilings: the words after the plugin's path in plugstack.conf. Pure. */
#pragma once

#include "common/options/options.h"

struct site {
    struct options defaults;
    struct guard_amount max_guard;
    int64_t max_jitter_ms;
    int64_t min_start_interval_us; /* 0 if there is none */
    bool rate_is_partitions;       /* the default rate is this partition's own */
    int64_t max_stall_limit_ms;    /* 0 if there is none */
    bool witness;
    int64_t max_retries;
    int64_t max_retry_amounts[RESOURCE_COUNT]; /* 0 where there is none */
    int64_t retries_per_minute;
    char socket[108];
};

void site_init(struct site *site);

/*
 * Applies one KEY=VALUE word. A bad one changes nothing. KEY@PARTITION=VALUE is always checked,
 * and is applied only if that is the partition, which may be NULL.
 */
bool site_set(struct site *site, const char *word, const char *partition, struct error *error);
