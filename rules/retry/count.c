#include "rules/retry/count.h"

#include "common/units.h"

int64_t free_restarts(const enum reason *reasons, size_t count)
{
    int64_t free = 0;
    for (size_t i = 0; i < count; i++)
        free = reasons[i] == REASON_OK ? (int64_t)i + 1 : free + (reasons[i] == REASON_PREEMPTED);
    return free;
}

int64_t retries_used(int64_t restarts, int64_t free)
{
    return max64(0, restarts - max64(0, free));
}
