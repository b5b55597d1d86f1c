#include "rules/retry/extension.h"

#include "common/text.h"
#include "rules/retry/accounting_limits.h"
#include "rules/retry/job_limits.h"
#include "rules/verdict/activity.h"
#include "rules/verdict/evidence.h"
#include "rules/verdict/gpu_rules.h"

#include <string.h>

/* A job that is submitted during a step waits for its end, so steps are short. */
#define STEPS_IN_A_LIMIT 10
#define LONGEST_STEP_S 900
/* From a job's limit until its nodes are free: Slurm's next look at it, and KillWait. */
#define LEAVING_MS MINUTE_MS

bool is_at_work(const struct evidence *attempt)
{
    return attempt->usage->is_stuck != 1 && !waited_for_network(attempt) &&
           (was_active_at_end(attempt) || gpu_worked_to_the_end(attempt));
}

static int64_t whole_minutes(int64_t seconds)
{
    return seconds / 60 * 60;
}

static int64_t asked_s(const struct evidence *attempt)
{
    return attempt->request->time_limit_s - max64(0, attempt->outcome->extended_s);
}

static bool has_own_node(const struct extension_input *input, const char *list)
{
    const struct cluster *cluster = input->cluster;
    return cluster->hostlists_overlap(input->attempt->request->nodes, list);
}

/* The limit with which the job would end at that time. */
static int64_t limit_to_end_at(const struct extension_input *input, int64_t end_ms)
{
    return max64(1, input->attempt->request->time_limit_s + (end_ms - input->limit_ms) / SECOND_MS);
}

struct ceiling extension_ceiling(const struct extension_input *input)
{
    const struct job_request *request = input->attempt->request;
    struct next_attempt in_place = next_attempt_unchanged(request);
    struct limits limits;
    struct error keeps_its_qos;
    job_limits(input->cluster, input->attempt, &in_place, &limits, &keeps_its_qos);
    struct ceiling ceiling = limits.ceilings[RESOURCE_TIME];
    int64_t asked = asked_s(input->attempt);
    int64_t site_s = input->site_limit.most_ms / SECOND_MS +
                     (int64_t)((double)asked * input->site_limit.percent / 100);
    ceiling_lower(&ceiling, asked + divide_up(site_s, 60) * 60, "the site's max-extend");
    ceiling_lower(&ceiling, max64(1, input->retry_time_s), "what its retry may ask for");
    if (request->deadline_ms > 0)
        ceiling_lower(&ceiling, limit_to_end_at(input, request->deadline_ms),
                      "all that fits before its --deadline");
    for (size_t i = 0; i < input->claim_count; i++) {
        const struct claim *claim = &input->claims[i];
        if (!claim->reservation[0] || claim->end_ms < input->limit_ms - LEAVING_MS)
            continue;
        if (strcmp(claim->reservation, request->reservation) == 0)
            ceiling_lower(&ceiling, limit_to_end_at(input, claim->end_ms),
                          "all that fits in its reservation");
        else if (has_own_node(input, claim->nodes))
            ceiling_lower(&ceiling, limit_to_end_at(input, claim->start_ms - LEAVING_MS),
                          "all that fits before %s", claim->label);
    }
    ceiling.amount = max64(request->time_limit_s, whole_minutes(ceiling.amount));
    return ceiling;
}

static bool shares_a_partition(const struct extension_input *input, const struct claim *job)
{
    char own[PLACE_NAME_SIZE + 2];
    for (size_t i = 0; i < input->cluster->partition_count; i++) {
        const struct partition *partition = &input->cluster->partitions[i];
        snprintf(own, sizeof own, ",%s,", partition->name);
        if ((!job->partitions[0] || strstr(job->partitions, own)) &&
            has_own_node(input, partition->nodes))
            return true;
    }
    return false;
}

/* A planned job counts whenever its start is, as that comes sooner if others end early. */
static bool delays_nobody(const struct extension_input *input, int64_t end_ms,
                          struct error *why_not)
{
    for (size_t i = 0; i < input->cluster->node_count; i++) {
        const struct node *node = &input->cluster->nodes[i];
        if (node->is_drained && has_own_node(input, node->name))
            return FAIL(why_not, "node %s is being drained", node->name);
    }
    for (size_t i = 0; i < input->claim_count; i++) {
        const struct claim *job = &input->claims[i];
        if (job->reservation[0] || job->start_ms > end_ms + LEAVING_MS)
            continue;
        if (job->wants_licenses && input->attempt->request->has_licenses == 1)
            return FAIL(why_not, "%s was waiting for licences", job->label);
        if (job->nodes[0] ? has_own_node(input, job->nodes) : shares_a_partition(input, job))
            return FAIL(why_not, "%s was %s its node%s", job->label,
                        job->is_planned ? "planned on" : "waiting, and could use",
                        input->attempt->request->node_count > 1 ? "s" : "");
    }
    return true;
}

int64_t extension_step_s(const struct extension_input *input, struct error *why_not)
{
    const struct evidence *attempt = input->attempt;
    struct ceiling ceiling = extension_ceiling(input);
    int64_t step_s = whole_minutes(min64(LONGEST_STEP_S, asked_s(attempt) / STEPS_IN_A_LIMIT));
    step_s = min64(max64(60, step_s), ceiling.amount - attempt->request->time_limit_s);
    if (step_s <= 0)
        return FAIL(why_not, "its limit cannot rise above %s, %s",
                    format_clock(ceiling.amount).text, ceiling.source);
    /* The time would be lost with the rest. An estimate may be well off, so it must be far over. */
    if (attempt->usage->needed_s > 2 * ceiling.amount)
        return FAIL(why_not, "it would not finish in %s, %s", format_clock(ceiling.amount).text,
                    ceiling.source);
    return budgets_allow(input->cluster, attempt->request, step_s, why_not) &&
                   delays_nobody(input, input->limit_ms + step_s * SECOND_MS, why_not)
               ? step_s
               : 0;
}
