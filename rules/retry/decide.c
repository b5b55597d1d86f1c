#include "rules/retry/decide.h"

#include "common/text.h"
#include "rules/back_off.h"
#include "rules/retry/change.h"
#include "rules/verdict/advice.h"

#include <string.h>

#define DEFAULT_DELAY_MS (2 * SECOND_MS)
#define LONGEST_BACK_OFF_MS HOUR_MS
/* Nodes of one kind report slightly different memory. */
#define KIND_TOLERANCE_PERCENT 5

struct situation {
    const struct evidence *attempt;
    const struct job_request *request;
    const struct policy *policy;
    const struct change *change;
    const struct limits *limits;
    int64_t tasks; /* on each node */
    int64_t nodes;
    bool *needs_fresh_limits;
};

static int64_t tasks_per_node(const struct job_request *request)
{
    return max64(1, request->cpus / max64(1, request->cpus_per_task));
}

int64_t next_node_cpus(const struct job_request *request, const struct next_attempt *next)
{
    return max64(request->cpus, tasks_per_node(request) * next->amounts[RESOURCE_CPUS]);
}

static int64_t next_node_mb(const struct situation *now)
{
    int64_t own_mb = max64(now->limits->own_node_mb, now->request->mem_mb);
    int64_t best_mb = resources[RESOURCE_MEM].largest;
    for (size_t i = 0; i < now->limits->kind_count; i++)
        if (now->limits->kinds[i].mem_mb * 100 > own_mb * (100 + KIND_TOLERANCE_PERCENT))
            best_mb = min64(best_mb, now->limits->kinds[i].mem_mb);
    return now->limits->knows_nodes ? best_mb : 0;
}

/* need is what the evidence shows must be reached, or 0. */
static int64_t wanted_amount(const struct situation *now, enum resource resource, int64_t current,
                             int64_t need)
{
    const struct growth *growth = &now->change->growth[resource];
    double product = (double)current * growth->factor;
    size_t rung = 0;
    switch (growth->kind) {
    case GROW_TIMES:
        product = product < (double)resources[resource].largest
                      ? product
                      : (double)resources[resource].largest;
        return max64(need, (int64_t)product + (product > (double)(int64_t)product));
    case GROW_BY:
        return max64(need, current + growth->amounts[0]);
    case GROW_LADDER:
        while (rung + 1 < RUNGS_MAX && growth->amounts[rung + 1] &&
               growth->amounts[rung] < max64(current + 1, need))
            rung++;
        return growth->amounts[rung];
    case GROW_NEXT_NODE:
        return max64(need, next_node_mb(now));
    default:
        return current;
    }
}

/* The most that enough nodes have, given the other resource. */
static int64_t most_on_a_node(const struct situation *now, enum resource resource, int64_t other)
{
    int64_t most = 0;
    for (size_t i = 0; i < now->limits->kind_count; i++) {
        int64_t mem_mb = resource == RESOURCE_MEM ? now->limits->kinds[i].mem_mb : other;
        int64_t cpus = resource == RESOURCE_CPUS ? now->limits->kinds[i].cpus : other;
        if (limits_count_nodes(now->limits, mem_mb, cpus, false) >= now->nodes)
            most = max64(most, resource == RESOURCE_MEM ? mem_mb : cpus);
    }
    return most;
}

static struct ceiling ceiling_of(const struct situation *now, enum resource resource, int64_t cpus)
{
    int64_t share = resource == RESOURCE_CPUS ? now->tasks : 1;
    const struct ceiling *slurms = &now->limits->ceilings[resource];
    struct ceiling ceiling = {resources[resource].largest, "the most that Slurm takes"};
    ceiling_lower(&ceiling, now->change->max[resource], "max-%s", resources[resource].name);
    ceiling_lower(&ceiling, now->policy->site_max[resource], "the site's ceiling");
    if (slurms->amount > 0)
        ceiling_lower(&ceiling, max64(1, slurms->amount / share), "%s", slurms->source);
    if (resource == RESOURCE_MEM)
        ceiling_lower(&ceiling, now->limits->mem_per_cpu.amount * cpus, "%s",
                      now->limits->mem_per_cpu.source);
    if (resource != RESOURCE_TIME)
        ceiling_lower(
            &ceiling,
            most_on_a_node(now, resource, resource == RESOURCE_MEM ? cpus : now->request->mem_mb) /
                share,
            "the most that a node it can use has");
    return ceiling;
}

/* With --mem-per-cpu, memory comes with the CPUs, and must fit as well. */
static void limit_cpus_by_memory(const struct situation *now, int64_t wanted,
                                 struct ceiling *ceiling)
{
    int64_t task_mb = now->request->mem_per_cpu_mb * now->tasks;
    while (task_mb > 0 && wanted > 1) {
        struct ceiling memory =
            ceiling_of(now, RESOURCE_MEM, min64(wanted, ceiling->amount) * now->tasks);
        if (min64(wanted, ceiling->amount) * task_mb <= memory.amount)
            return;
        wanted = max64(1, memory.amount / task_mb);
        ceiling_lower(ceiling, wanted, "%s, for the memory that comes with them", memory.source);
    }
}

/*
 * Under MaxMemPerCPU, Slurm gives a new job more CPUs if its memory needs them, and so does a
 * retry. Returns what holds the CPUs back, if anything does.
 */
static struct ceiling add_cpus_for_memory(const struct situation *now, int64_t wanted_mb,
                                          struct next_attempt *next)
{
    int64_t task_mb = now->limits->mem_per_cpu.amount * now->tasks;
    int64_t *cpus = &next->amounts[RESOURCE_CPUS];
    struct ceiling most = ceiling_of(now, RESOURCE_CPUS, 0);
    struct ceiling held_back = {0};
    /* Fewer CPUs may open nodes with more memory, so take the count that gives the most of it. */
    int64_t best_mb =
        min64(wanted_mb, ceiling_of(now, RESOURCE_MEM, next_node_cpus(now->request, next)).amount);
    for (int64_t count = *cpus + 1; task_mb > 0 && count <= divide_up(wanted_mb, task_mb);
         count++) {
        if (count > most.amount) {
            ceiling_lower(&held_back, most.amount * task_mb, "as more needs more CPUs than %s",
                          most.source);
            break;
        }
        int64_t mem_mb = min64(wanted_mb, ceiling_of(now, RESOURCE_MEM, count * now->tasks).amount);
        if (mem_mb <= best_mb ||
            limits_count_nodes(now->limits, mem_mb, count * now->tasks, false) <
                (now->limits->knows_nodes ? now->nodes : 0))
            break;
        best_mb = mem_mb;
        *cpus = count;
    }
    return held_back;
}

/* Slurm overwrites the limit of a --time-min job with what it could give. This is what was asked.
 */
static int64_t asked_time_s(const struct situation *now)
{
    const struct job_request *request = now->request;
    int64_t asked_s =
        request->asked_time_s == 0 ? now->limits->default_time_s : request->asked_time_s;
    if (request->time_min_s <= 0)
        return request->time_limit_s;
    return max64(request->time_limit_s,
                 min64(asked_s, ceiling_of(now, RESOURCE_TIME, 0).amount / 60 * 60));
}

/* Or else Slurm could cut the next attempt to the very time that was too short. */
static bool raise_time_min(const struct situation *now, struct next_attempt *next)
{
    int64_t had_s = now->request->time_limit_s;
    if (now->request->time_min_s <= 0 || now->change->growth[RESOURCE_TIME].kind == GROW_NOT)
        return false;
    int64_t wanted_s = divide_up(wanted_amount(now, RESOURCE_TIME, had_s, 0), 60) * 60;
    wanted_s = min64(next->amounts[RESOURCE_TIME], wanted_s);
    next->time_min_s = wanted_s > had_s ? wanted_s : 0;
    return next->time_min_s > 0;
}

/* Returns whether it grew. If it should have and could not, why_not says why. */
static bool grow(const struct situation *now, enum resource resource, struct next_attempt *next,
                 struct error *why_not)
{
    const struct job_request *request = now->request;
    int64_t current = next->amounts[resource];
    if (now->change->growth[resource].kind == GROW_NOT)
        return false;
    if (current <= 0 ||
        (resource == RESOURCE_MEM && request->mem_per_gpu == 1 && request->mem_per_gpu_mb <= 0))
        return FAIL(why_not, "its %s is not set in a way that can be raised",
                    resources[resource].noun);

    const int64_t needs[RESOURCE_COUNT] = {[RESOURCE_MEM] = memory_needed_mb(now->attempt),
                                           [RESOURCE_TIME] = time_needed_s(now->attempt)};
    int64_t wanted = wanted_amount(now, resource, current, needs[resource]);
    struct ceiling by_cpus =
        resource == RESOURCE_MEM ? add_cpus_for_memory(now, wanted, next) : (struct ceiling){0};
    int64_t cpus = max64(1, next_node_cpus(request, next));
    struct ceiling ceiling = ceiling_of(now, resource, cpus);
    if (by_cpus.amount == ceiling.amount)
        ceiling = by_cpus;
    if (resource == RESOURCE_CPUS)
        limit_cpus_by_memory(now, wanted, &ceiling);
    *now->needs_fresh_limits |= wanted > ceiling.amount;
    /* Slurm takes --mem-per-cpu in whole MiB for each CPU, and --mem-per-gpu for each GPU. */
    int64_t step = resources[resource].step;
    if (resource == RESOURCE_MEM && request->mem_per_cpu_mb > 0)
        step = cpus;
    if (resource == RESOURCE_MEM && request->mem_per_gpu_mb > 0)
        step = max64(1, request->mem_mb / request->mem_per_gpu_mb);
    next->amounts[resource] =
        max64(current, min64(divide_up(wanted, step), ceiling.amount / step) * step);
    return next->amounts[resource] > current ||
           FAIL(why_not, "its %s cannot rise above %s, %s", resources[resource].noun,
                resources[resource].format(current).text,
                wanted <= current ? "the top of its ladder" : ceiling.source);
}

static bool grow_all(const struct situation *now, struct next_attempt *next, struct error *why_not)
{
    next->amounts[RESOURCE_TIME] = max64(0, asked_time_s(now));
    /* CPUs come first, as the limits on memory depend on them. */
    bool has_grown = grow(now, RESOURCE_CPUS, next, why_not);
    int64_t brought_mb = next->mem_per_cpu_mb * max64(1, next_node_cpus(now->request, next));
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        has_grown |= resource != RESOURCE_CPUS && grow(now, resource, next, why_not);
    has_grown |= raise_time_min(now, next);
    int64_t cpus = max64(1, next_node_cpus(now->request, next));
    if (next->mem_per_cpu_mb > 0 && has_grown) {
        next->mem_per_cpu_mb = divide_up(max64(brought_mb, next->amounts[RESOURCE_MEM]), cpus);
        next->amounts[RESOURCE_MEM] =
            max64(next->amounts[RESOURCE_MEM], next->mem_per_cpu_mb * cpus);
    }
    bool goes_on_in_slices = now->policy->restores && now->change->resumes;
    return has_grown || !change_grows(now->change) || has_moved(now->request, next) ||
           goes_on_in_slices;
}

/* A new place may not take even what the job had. */
static bool fits(const struct situation *now, const struct next_attempt *next,
                 struct error *why_not)
{
    int64_t cpus = next_node_cpus(now->request, next);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const struct ceiling *ceiling = &now->limits->ceilings[resource];
        int64_t amount = resource == RESOURCE_CPUS ? cpus : next->amounts[resource];
        if (ceiling->amount > 0 && amount > ceiling->amount)
            return FAIL(why_not, "its %s of %s is over %s", resources[resource].noun,
                        resources[resource].format(amount).text, ceiling->source);
    }
    if (!now->limits->knows_nodes ||
        limits_count_nodes(now->limits, next->amounts[RESOURCE_MEM], cpus, false) >= now->nodes)
        return true;
    return FAIL(why_not, "no node of partition %s%s%s%s%s could run it", next->place.partition,
                next->place.constraint[0] ? " with constraint " : "", next->place.constraint,
                now->change->gres[0] ? " with " : "", now->change->gres);
}

static void keep_off_node(const struct situation *now, struct next_attempt *next)
{
    const char *node = blamed_node(now->attempt);
    char *excluded = next->place.excluded;
    bool has_others = limits_count_nodes(now->limits, next->amounts[RESOURCE_MEM],
                                         next_node_cpus(now->request, next), true) >= now->nodes;
    size_t length = strlen(excluded);
    if (has_others && !now->request->required_nodes[0] &&
        length + strlen(node) + 2 < sizeof next->place.excluded)
        text_append(excluded, sizeof next->place.excluded, "%s%s", *excluded ? "," : "", node);
    next->avoids_node = strlen(excluded) > length;
}

static int64_t delay_ms(const struct policy *policy, double random_fraction)
{
    int64_t first_ms = policy->change.has_delay ? policy->change.delay_ms : DEFAULT_DELAY_MS;
    int64_t wait_ms = max64(first_ms, back_off_ms(first_ms, policy->used, LONGEST_BACK_OFF_MS));
    return wait_ms + (int64_t)((double)wait_ms * random_fraction / 2);
}

bool decide(const struct evidence *attempt, const struct policy *policy,
            const struct limits *limits, double random_fraction, struct decision *decision,
            struct error *why_not)
{
    const struct job_request *request = attempt->request;
    const struct situation now = {attempt,
                                  request,
                                  policy,
                                  &policy->change,
                                  limits,
                                  tasks_per_node(request),
                                  max64(1, request->node_count),
                                  &decision->needs_fresh_limits};
    struct next_attempt *next = &decision->next;
    if (!grow_all(&now, next, why_not) || !fits(&now, next, why_not)) {
        decision->needs_fresh_limits = true;
        return false;
    }
    if (policy->change.other_node)
        keep_off_node(&now, next);
    next->delay_ms = delay_ms(policy, random_fraction);
    return true;
}
