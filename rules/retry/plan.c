#include "rules/retry/plan.h"

#include "common/text.h"
#include "slurm/job_limits.h"
#include "slurm/requeue.h"

#include <string.h>
#include <sys/random.h>

#define TRIALS_MAX 8

static double draw_random_fraction(void)
{
    uint16_t draw = 0;
    return getrandom(&draw, sizeof draw, GRND_NONBLOCK) < 0 ? 0 : draw / 65536.0;
}

/* Slurm knows of needs that we do not, such as GPUs. Asks for less, if there is less to ask for. */
static bool narrow(const struct report *report, const struct next_attempt *refused,
                   const struct error *refusal, struct limits *limits)
{
    bool has_excluded = refused->avoids_node == 1;
    int64_t smaller_mb = 0;
    for (size_t i = 0; i < limits->kind_count; i++) {
        if (has_excluded)
            limits->kinds[i].others_up = 0;
        if (limits->kinds[i].mem_mb < refused->amounts[RESOURCE_MEM])
            smaller_mb = max64(smaller_mb, limits->kinds[i].mem_mb);
    }
    if (has_excluded || smaller_mb < report->request.mem_mb)
        return has_excluded;
    ceiling_lower(&limits->ceilings[RESOURCE_MEM], smaller_mb, "as Slurm refuses more: %s",
                  refusal->text);
    return true;
}

static enum plan_outcome plan_in_place(const struct report *report, const struct policy *policy,
                                       const struct next_attempt *placed,
                                       const struct agent_request *owner, struct plan *plan)
{
    struct limits limits;
    if (!job_limits_read(report, &placed->place, &limits, &plan->why_not))
        return PLAN_NO_CONTROLLER;
    plan->over_time_s = limits.over_time_s;

    for (int trial = 0; trial < TRIALS_MAX; trial++) {
        struct error refusal;
        plan->next = *placed;
        if (!decide(report, policy, &limits, draw_random_fraction(), &plan->next, &plan->why_not))
            return PLAN_STOP;
        if (!requeue_would_be_refused(report, &plan->next, owner, &refusal))
            return PLAN_RETRY;
        error_set(&plan->why_not, "Slurm would not run the next attempt: %s", refusal.text);
        if (!narrow(report, &plan->next, &refusal, &limits))
            break;
    }
    return PLAN_STOP;
}

enum plan_outcome plan_retry(const struct report *report, const struct verdict *verdict,
                             const struct options *options, int64_t retries_used,
                             const struct agent_request *owner, struct plan *plan)
{
    struct policy policy;
    struct next_attempt placed;
    if (!policy_for(report, verdict, options, retries_used, &policy, &plan->why_not) ||
        !policy_place(report, &policy, &placed, &plan->why_not))
        return PLAN_STOP;
    plan->raises_siblings = policy.change.siblings && report->job.array_job_id != UNSET;
    enum plan_outcome outcome = plan_in_place(report, &policy, &placed, owner, plan);
    bool is_cornered = outcome == PLAN_STOP || (outcome == PLAN_RETRY && policy.change.other_node &&
                                                plan->next.avoids_node != 1);
    if (!is_cornered || report->policy.knows_own_excluded != 1 ||
        strcmp(report->policy.own_excluded, placed.place.excluded) == 0)
        return outcome;
    /* The nodes that earlier retries kept it off may be all that is left. */
    TEXT_COPY(placed.place.excluded, report->policy.own_excluded);
    return plan_in_place(report, &policy, &placed, owner, plan);
}
