/* --start-jitter: its grammar, its limits, and the delay that a job draws. Pure. */
#pragma once

#include "common/units.h"

/* A window that ends at 0 is off. */
struct jitter_option {
    int64_t min_ms;
    int64_t max_ms;
    bool random;
};

bool jitter_option_parse(const char *text, struct jitter_option *jitter, struct error *error);

/* Scales the window to end by limit_ms, so that starts stay spread. True if it had to. */
bool jitter_clip(struct jitter_option *jitter, int64_t limit_ms);

/*
 * A place in the window, as a fraction of 2^64. Any run of consecutive serial numbers is spread
 * evenly, so jobs need no coordination.
 */
uint64_t jitter_even_place(uint64_t serial);

int64_t jitter_delay_ms(const struct jitter_option *jitter, uint64_t place);
