#include "rules/retry/count.h"

#include "common/units.h"
#include "rules/slices.h"

static enum restart_cost own_cost(const struct report *attempt, enum reason reason, bool by_hand)
{
    const struct action *action = &attempt->action;
    if (is_resumed(EVIDENCE_OF(attempt)))
        return RESTART_IS_FREE;
    /* --retry-on=hidden-failure retries a success. */
    if (reason == REASON_OK)
        return action_has_requeued(action) && action->requeuer == REQUEUED_BY_US
                   ? RESTART_USES_RETRY
                   : RESTART_AFTER_SUCCESS;
    if (reason == REASON_PREEMPTED || action->requeuer == REQUEUED_BY_SLURM)
        return RESTART_IS_FREE;
    if (by_hand)
        return RESTART_USES_RETRY;
    /* Any other attempt with no action may be an early revision of one that we then requeued. */
    bool was_left_alone = action->state == ACTION_NONE &&
                          (reason == REASON_CANCELLED || attempt->outcome.failed_node[0]);
    return was_left_alone || action->requeuer == REQUEUED_BY_NOBODY ? RESTART_IS_FREE
                                                                    : RESTART_USES_RETRY;
}

enum restart_cost restart_cost(const struct report *attempt, enum reason reason, bool by_hand)
{
    enum restart_cost cost = own_cost(attempt, reason, by_hand);
    if (!gives_retries_back(EVIDENCE_OF(attempt)))
        return cost;
    return cost == RESTART_USES_RETRY ? RESTART_AFTER_PROGRESS : RESTART_AFTER_SUCCESS;
}

bool restart_uses_retry(enum restart_cost cost)
{
    return cost == RESTART_USES_RETRY || cost == RESTART_AFTER_PROGRESS;
}

int64_t free_restarts(const enum restart_cost *costs, size_t count)
{
    int64_t free = 0;
    for (size_t i = 0; i < count; i++)
        free = costs[i] == RESTART_AFTER_SUCCESS    ? (int64_t)i + 1
               : costs[i] == RESTART_AFTER_PROGRESS ? (int64_t)i
                                                    : free + (costs[i] == RESTART_IS_FREE);
    return free;
}

int64_t retries_used(int64_t restarts, int64_t free)
{
    return max64(0, restarts - max64(0, free));
}
