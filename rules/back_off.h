/* Pauses that grow while something keeps failing. Pure. */
#pragma once

#include "common/units.h"

/* first_ms, doubled that many times, but never above longest_ms. */
static inline int64_t back_off_ms(int64_t first_ms, int64_t doublings, int64_t longest_ms)
{
    int64_t pause_ms = first_ms;
    for (int64_t i = 0; i < doublings && pause_ms > 0 && pause_ms < longest_ms; i++)
        pause_ms *= 2;
    return min64(pause_ms, longest_ms);
}
