#include "daemon/retry/plan.h"

#include "common/text.h"
#include "daemon/slurm/allowance.h"
#include "daemon/slurm/requeue.h"

#include <string.h>
#include <sys/random.h>

#define TRIALS_MAX 8

static double draw_luck(void)
{
    uint16_t draw = 0;
    return getrandom(&draw, sizeof draw, GRND_NONBLOCK) < 0 ? 0 : draw / 65536.0;
}

/* Slurm knows of needs that we do not, such as GPUs. Asks for less, if there is less to ask for. */
static bool narrow(const struct report *report, const struct next_attempt *refused,
                   const struct error *refusal, struct limits *limits)
{
    bool has_excluded = strcmp(refused->place.excluded, report->place.excluded) != 0;
    int64_t smaller_mb = 0;
    for (size_t i = 0; i < limits->kind_count; i++) {
        if (has_excluded)
            limits->kinds[i].others_up = 0;
        if (limits->kinds[i].mem_mb < refused->amounts[RESOURCE_MEM])
            smaller_mb = max64(smaller_mb, limits->kinds[i].mem_mb);
    }
    if (has_excluded || smaller_mb < report->mem_mb)
        return has_excluded;
    ceiling_lower(&limits->ceilings[RESOURCE_MEM], smaller_mb, "as Slurm refuses more: %s",
                  refusal->text);
    return true;
}

enum plan_outcome plan_retry(const struct report *report, const struct verdict *verdict,
                             const struct options *options, int64_t retries_used,
                             const struct errand *owner, struct plan *plan)
{
    struct policy policy;
    struct next_attempt placed;
    struct limits limits;
    if (!policy_for(report, verdict, options, retries_used, &policy, &plan->why_not) ||
        !policy_place(report, &policy, &placed, &plan->why_not))
        return PLAN_STOP;
    if (!allowance_read(report, &placed.place, &limits, &plan->why_not))
        return PLAN_NO_CONTROLLER;
    plan->over_time_s = limits.over_time_s;

    for (int trial = 0; trial < TRIALS_MAX; trial++) {
        struct error refusal;
        plan->next = placed;
        if (!decide(report, &policy, &limits, draw_luck(), &plan->next, &plan->why_not))
            return PLAN_STOP;
        if (!requeue_would_be_refused(report, &plan->next, owner, &refusal))
            return PLAN_RETRY;
        error_set(&plan->why_not, "Slurm would not run the next attempt: %s", refusal.text);
        if (!narrow(report, &plan->next, &refusal, &limits))
            break;
    }
    return PLAN_STOP;
}
