#include "rules/retry/decide.h"

#include "common/text.h"
#include "rules/verdict/advice.h"

#include <string.h>

#define DEFAULT_DELAY_MS (2 * SECOND_MS)
#define LONGEST_BACK_OFF_MS HOUR_MS
/* Nodes of one kind report slightly different memory. */
#define KIND_TOLERANCE_PERCENT 5

struct situation {
    const struct report *report;
    const struct change *change;
    const struct limits *limits;
    int64_t tasks; /* on each node */
    int64_t nodes;
};

static int64_t tasks_per_node(const struct report *report)
{
    return max64(1, report->request.cpus / max64(1, report->request.cpus_per_task));
}

int64_t next_node_cpus(const struct report *report, const struct next_attempt *next)
{
    return max64(report->request.cpus, tasks_per_node(report) * next->amounts[RESOURCE_CPUS]);
}

static int64_t next_node_mb(const struct situation *now)
{
    int64_t own_mb = max64(now->limits->own_node_mb, now->report->request.mem_mb);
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
    ceiling_lower(&ceiling, now->report->policy.site_max[resource], "the site's ceiling");
    if (slurms->amount > 0)
        ceiling_lower(&ceiling, max64(1, slurms->amount / share), "%s", slurms->source);
    if (resource == RESOURCE_MEM)
        ceiling_lower(&ceiling, now->limits->mem_per_cpu.amount * cpus, "%s",
                      now->limits->mem_per_cpu.source);
    if (resource != RESOURCE_TIME)
        ceiling_lower(
            &ceiling,
            most_on_a_node(now, resource,
                           resource == RESOURCE_MEM ? cpus : now->report->request.mem_mb) /
                share,
            "the most that a node it can use has");
    return ceiling;
}

/* With --mem-per-cpu, memory comes with the CPUs, and must fit as well. */
static void limit_cpus_by_memory(const struct situation *now, int64_t wanted,
                                 struct ceiling *ceiling)
{
    int64_t task_mb = now->report->request.mem_per_cpu_mb * now->tasks;
    while (task_mb > 0 && wanted > 1) {
        struct ceiling memory =
            ceiling_of(now, RESOURCE_MEM, min64(wanted, ceiling->amount) * now->tasks);
        if (min64(wanted, ceiling->amount) * task_mb <= memory.amount)
            return;
        wanted = max64(1, memory.amount / task_mb);
        ceiling_lower(ceiling, wanted, "%s, for the memory that comes with them", memory.source);
    }
}

/* Returns whether it grew. If it should have and could not, why_not says why. */
static bool grow(const struct situation *now, enum resource resource, struct next_attempt *next,
                 struct error *why_not)
{
    const struct report *report = now->report;
    int64_t current = next->amounts[resource];
    if (now->change->growth[resource].kind == GROW_NOT)
        return false;
    if (current <= 0 || (resource == RESOURCE_MEM && report->request.mem_per_gpu == 1))
        return FAIL(why_not, "its %s is not set in a way that can be raised",
                    resources[resource].noun);

    int64_t cpus = max64(1, next_node_cpus(report, next));
    int64_t wanted =
        wanted_amount(now, resource, current,
                      resource == RESOURCE_MEM ? memory_needed_mb(EVIDENCE_OF(report)) : 0);
    struct ceiling ceiling = ceiling_of(now, resource, cpus);
    if (resource == RESOURCE_CPUS)
        limit_cpus_by_memory(now, wanted, &ceiling);
    /* Slurm takes --mem-per-cpu in whole MiB for each CPU. */
    int64_t step = resource == RESOURCE_MEM && report->request.mem_per_cpu_mb > 0
                       ? cpus
                       : resources[resource].step;
    next->amounts[resource] =
        max64(current, min64(divide_up(wanted, step), ceiling.amount / step) * step);
    return next->amounts[resource] > current ||
           FAIL(why_not, "its %s cannot rise above %s, %s", resources[resource].noun,
                resources[resource].format(current).text,
                wanted <= current ? "the top of its ladder" : ceiling.source);
}

static bool has_moved(const struct place *before, const struct place *after)
{
    return strcmp(before->partition, after->partition) != 0 ||
           strcmp(before->qos, after->qos) != 0 ||
           strcmp(before->constraint, after->constraint) != 0;
}

static bool grow_all(const struct situation *now, struct next_attempt *next, struct error *why_not)
{
    /* CPUs come first, as the limits on memory depend on them. */
    static const enum resource order[] = {RESOURCE_CPUS, RESOURCE_MEM, RESOURCE_TIME};
    bool should_grow = false;
    bool has_grown = false;
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++) {
        should_grow |= now->change->growth[order[i]].kind != GROW_NOT;
        has_grown |= grow(now, order[i], next, why_not);
    }
    int64_t cpus = max64(1, next_node_cpus(now->report, next));
    if (next->mem_per_cpu_mb > 0 && has_grown) {
        next->mem_per_cpu_mb = max64(next->mem_per_cpu_mb, next->amounts[RESOURCE_MEM] / cpus);
        next->amounts[RESOURCE_MEM] =
            max64(next->amounts[RESOURCE_MEM], next->mem_per_cpu_mb * cpus);
    }
    return has_grown || !should_grow || has_moved(&now->report->request.place, &next->place);
}

/* A new place may not take even what the job had. */
static bool fits(const struct situation *now, const struct next_attempt *next,
                 struct error *why_not)
{
    int64_t cpus = next_node_cpus(now->report, next);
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
    return FAIL(why_not, "no node of partition %s%s%s could run it", next->place.partition,
                next->place.constraint[0] ? " with constraint " : "", next->place.constraint);
}

static void keep_off_node(const struct situation *now, struct next_attempt *next)
{
    const char *node = blamed_node(EVIDENCE_OF(now->report));
    char *excluded = next->place.excluded;
    bool has_others = limits_count_nodes(now->limits, next->amounts[RESOURCE_MEM],
                                         next_node_cpus(now->report, next), true) >= now->nodes;
    size_t length = strlen(excluded);
    if (has_others && !now->report->request.required_nodes[0] &&
        length + strlen(node) + 2 < sizeof next->place.excluded)
        text_append(excluded, sizeof next->place.excluded, "%s%s", *excluded ? "," : "", node);
    next->avoids_node = strlen(excluded) > length;
}

static int64_t back_off_ms(const struct policy *policy, double random_fraction)
{
    int64_t first_ms = policy->change.has_delay ? policy->change.delay_ms : DEFAULT_DELAY_MS;
    int64_t delay_ms = first_ms;
    for (int64_t i = 0; i < policy->used && delay_ms > 0 && delay_ms < LONGEST_BACK_OFF_MS; i++)
        delay_ms *= 2;
    delay_ms = max64(first_ms, min64(delay_ms, LONGEST_BACK_OFF_MS));
    return delay_ms + (int64_t)((double)delay_ms * random_fraction / 2);
}

bool decide(const struct report *report, const struct policy *policy, const struct limits *limits,
            double random_fraction, struct next_attempt *next, struct error *why_not)
{
    const struct situation now = {report, &policy->change, limits, tasks_per_node(report),
                                  max64(1, report->request.node_count)};
    if (!grow_all(&now, next, why_not) || !fits(&now, next, why_not))
        return false;
    if (policy->change.other_node)
        keep_off_node(&now, next);
    next->delay_ms = back_off_ms(policy, random_fraction);
    return true;
}

void describe_change(const struct report *report, const struct next_attempt *next, char *text,
                     size_t size)
{
    const int64_t before[RESOURCE_COUNT] = {report->request.mem_mb, report->request.time_limit_s,
                                            max64(1, report->request.cpus_per_task)};
    char parts[1024] = "";
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (next->amounts[resource] > max64(0, before[resource]))
            TEXT_APPEND(parts, ", %s %s -> %s", resources[resource].noun,
                        resources[resource].format(before[resource]).text,
                        resources[resource].format(next->amounts[resource]).text);
    const struct {
        const char *noun, *before, *after;
    } moves[] = {
        {"partition", report->request.place.partition, next->place.partition},
        {"QOS", report->request.place.qos, next->place.qos},
        {"constraint", report->request.place.constraint, next->place.constraint},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(moves); i++)
        if (strcmp(moves[i].before, moves[i].after) != 0)
            TEXT_APPEND(parts, ", %s %s", moves[i].noun, moves[i].after);
    if (next->avoids_node == 1)
        TEXT_APPEND(parts, ", not on %s", blamed_node(EVIDENCE_OF(report)));
    else if (strcmp(report->request.place.excluded, next->place.excluded) != 0)
        TEXT_APPEND(parts, ", allowed again on %s", report->request.place.excluded);
    text_copy(text, size, parts[0] ? parts + 2 : "the same again");
}
