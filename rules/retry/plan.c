#include "rules/retry/plan.h"

#include "common/text.h"
#include "rules/retry/avoid.h"
#include "rules/retry/change.h"
#include "rules/retry/decide.h"
#include "rules/retry/job_limits.h"
#include "rules/retry/start_window.h"

#include <string.h>

/* Nodes and partitions seldom change, so an old copy serves while the job is well within them. */
#define OLD_COPY_MS (10 * MINUTE_MS)
#define FRESH_COPY_MS (2 * SECOND_MS)

struct planning {
    const struct plan_input *input;
    struct policy policy;
    struct next_attempt placed;
    struct cluster cluster;
    struct start_window window;
    struct decision decision;
    struct error why_not;
};

static bool decide_with_excluded(struct planning *planning, const char *excluded)
{
    const struct report *attempt = planning->input->attempt;
    struct limits limits;
    planning->decision = (struct decision){planning->placed};
    struct place *place = &planning->decision.next.place;
    TEXT_COPY(place->excluded, excluded);
    const char *node = blamed_node(EVIDENCE_OF(attempt));
    bool leaves_kind = planning->policy.change.other_kind;
    if (leaves_kind &&
        !exclude_own_kind(&planning->cluster, node, &planning->decision.next, &planning->why_not))
        return false;
    if (!job_limits(&planning->cluster, EVIDENCE_OF(attempt), &planning->decision.next, &limits,
                    &planning->why_not))
        return false;
    if (leaves_kind && (attempt->request.required_nodes[0] ||
                        limits_count_nodes(&limits, attempt->request.mem_mb, 0, false) == 0))
        return FAIL(&planning->why_not, "no other kind of node than %s could run it", node);
    start_window_limit_time(&planning->window, &attempt->request, &limits);
    return decide(EVIDENCE_OF(attempt), &planning->policy, &limits,
                  planning->input->random_fraction, &planning->decision, &planning->why_not) &&
           start_window_fit(&planning->window, EVIDENCE_OF(attempt), &planning->decision.next,
                            &planning->why_not);
}

static bool decide_in_cluster(struct planning *planning)
{
    const struct retry_policy *asked = &planning->input->attempt->policy;
    const char *excluded = planning->placed.place.excluded;
    bool retries = decide_with_excluded(planning, excluded);
    bool is_cornered = !retries || (planning->policy.change.other_node &&
                                    planning->decision.next.avoids_node != 1);
    if (!is_cornered || asked->knows_own_excluded != 1 ||
        strcmp(asked->own_excluded, excluded) == 0)
        return retries;
    /* The nodes that earlier retries kept it off may be all that is left. */
    return decide_with_excluded(planning, asked->own_excluded);
}

/* A job that runs again just as it did fits the cluster as it did. */
static bool needs_cluster(const struct planning *planning)
{
    const struct change *change = &planning->policy.change;
    const struct report *attempt = planning->input->attempt;
    return change_grows(change) || change->other_node || change->other_kind ||
           has_moved(&attempt->request, &planning->placed) || attempt->request.time_min_s > 0;
}

static enum step_outcome plan_in_cluster(struct planning *planning)
{
    const struct plan_input *input = planning->input;
    const char *reservation = input->attempt->request.reservation;
    planning->window = (struct start_window){input->now_ms, UNSET};
    if (*reservation && !input->read_reservation(reservation, &planning->window.reservation_end_ms,
                                                 &planning->why_not))
        return STEP_NO_ANSWER;
    if (!needs_cluster(planning))
        return decide_in_cluster(planning) ? STEP_DONE : STEP_REFUSED;
    /* Slurm takes a move to nodes that are down or have lost a feature, and leaves the job pending.
     */
    bool moves = planning->policy.change.other_node || planning->policy.change.other_kind ||
                 planning->policy.change.gres[0] ||
                 has_moved(&input->attempt->request, &planning->placed);
    for (int64_t max_age_ms = moves ? FRESH_COPY_MS : OLD_COPY_MS;; max_age_ms = FRESH_COPY_MS) {
        if (!input->read_cluster(input->attempt->job.uid, max_age_ms, &planning->cluster,
                                 &planning->why_not))
            return STEP_NO_ANSWER;
        bool retries = decide_in_cluster(planning);
        bool is_fresh = max_age_ms == FRESH_COPY_MS || planning->cluster.age_ms <= FRESH_COPY_MS;
        if (is_fresh || !planning->decision.needs_fresh_limits)
            return retries ? STEP_DONE : STEP_REFUSED;
    }
}

/* The retry does not depend on it, so a controller that does not answer is no reason to wait. */
static void keep_off_suspects(struct planning *planning)
{
    const struct plan_input *input = planning->input;
    struct error unheard;
    if (input->suspects && *input->suspects &&
        input->read_cluster(input->attempt->job.uid, FRESH_COPY_MS, &planning->cluster, &unheard))
        avoid_suspects(&planning->cluster, EVIDENCE_OF(input->attempt), input->suspects,
                       &planning->decision.next);
}

struct step_result plan_retry(const struct plan_input *input, struct action *plan)
{
    const struct report *attempt = input->attempt;
    struct planning planning = {input};
    enum step_outcome outcome = STEP_REFUSED;
    if (policy_for(attempt, input->verdict, input->options, input->retries_used, &planning.policy,
                   &planning.why_not) &&
        policy_place(&attempt->request, &planning.policy, &planning.placed, &planning.why_not))
        outcome = plan_in_cluster(&planning);
    if (outcome != STEP_DONE)
        return (struct step_result){outcome, planning.why_not};
    keep_off_suspects(&planning);
    bool raises_siblings = planning.policy.change.siblings && attempt->job.array_job_id != UNSET;
    *plan = (struct action){ACTION_PLANNED, REQUEUED_BY_US, "", raises_siblings ? 1 : UNSET,
                            planning.decision.next};
    describe_change(EVIDENCE_OF(attempt), &plan->next, plan->text, sizeof plan->text);
    return (struct step_result){STEP_DONE};
}
