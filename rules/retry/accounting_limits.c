#include "rules/retry/accounting_limits.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define ANCESTORS_MAX 32

/* For each limit, the first QOS that sets it counts, and an association's only if none does. */
struct precedence {
    const struct job_request *request;
    struct limits *limits;
    bool is_set[LIMIT_COUNT][TRES_COUNT];
    bool wall_is_set;
};

static void add_tres_limit(struct precedence *taken, const char *source, enum tres_limit limit,
                           enum tres tres, int64_t amount)
{
    const struct job_request *request = taken->request;
    int64_t nodes = max64(1, request->node_count);
    enum resource resource = tres == TRES_CPUS ? RESOURCE_CPUS : RESOURCE_MEM;
    if (limit == LIMIT_MINUTES_PER_JOB) {
        amount = amount / nodes / max64(1, tres == TRES_CPUS ? request->cpus : request->mem_mb);
        amount = min64(amount, MAX_DURATION_MS / MINUTE_MS) * 60;
        resource = RESOURCE_TIME;
    } else if (limit != LIMIT_PER_NODE) {
        amount /= nodes;
    }
    ceiling_lower(&taken->limits->ceilings[resource], max64(1, amount), "the limit of %s", source);
}

/* An association's limits include those that it inherits, but a group limit binds at every level.
 */
static void add_holder(struct precedence *taken, const struct limit_holder *holder,
                       bool is_ancestor)
{
    if (!holder)
        return;
    char source[80] = "";
    TEXT_APPEND(source, "%s %s",
                holder->is_qos ? "QOS"
                : is_ancestor  ? "account"
                               : "your association with account",
                holder->name);
    for (enum tres_limit limit = 0; limit < LIMIT_COUNT; limit++) {
        for (enum tres tres = 0; tres < TRES_COUNT; tres++) {
            if (holder->tres[limit][tres] == UNSET || taken->is_set[limit][tres] ||
                (is_ancestor && limit != LIMIT_PER_GROUP))
                continue;
            add_tres_limit(taken, source, limit, tres, holder->tres[limit][tres]);
            taken->is_set[limit][tres] = holder->is_qos;
        }
    }
    if (holder->wall_s != UNSET && !taken->wall_is_set && !is_ancestor) {
        ceiling_lower(&taken->limits->ceilings[RESOURCE_TIME], holder->wall_s, "the limit of %s",
                      source);
        taken->wall_is_set = true;
    }
}

static const struct limit_holder *find_qos(const struct cluster *cluster, const char *name)
{
    for (size_t i = 0; i < cluster->holder_count; i++)
        if (cluster->holders[i].is_qos && strcasecmp(cluster->holders[i].name, name) == 0)
            return &cluster->holders[i];
    return NULL;
}

static const struct limit_holder *find_association(const struct cluster *cluster, int64_t id)
{
    for (size_t i = 0; i < cluster->holder_count; i++)
        if (!cluster->holders[i].is_qos && cluster->holders[i].id == id)
            return &cluster->holders[i];
    return NULL;
}

void add_accounting_limits(const struct cluster *cluster, const struct job_request *request,
                           const char *job_qos, const char *partition_qos, struct limits *limits)
{
    struct precedence taken = {request, limits};
    const struct limit_holder *own = find_qos(cluster, job_qos);
    if (own && own->overrides_partition_time && own->wall_s != UNSET)
        limits->ceilings[RESOURCE_TIME].amount = 0;
    if (own && own->overrides_partition_qos)
        add_holder(&taken, own, false);
    add_holder(&taken, find_qos(cluster, partition_qos), false);
    add_holder(&taken, own, false);

    const struct limit_holder *association = find_association(cluster, request->association_id);
    for (int level = 0; association && level < ANCESTORS_MAX; level++) {
        add_holder(&taken, association, level > 0);
        association = find_association(cluster, association->parent_id);
    }
}

bool may_use_qos(const struct cluster *cluster, int64_t association_id, const char *qos)
{
    const struct limit_holder *association = find_association(cluster, association_id);
    const struct limit_holder *wanted = find_qos(cluster, qos);
    if (!association || !wanted)
        return !association;
    char id[24];
    snprintf(id, sizeof id, ",%" PRId64 ",", wanted->id);
    return !association->allowed_qos[0] || strstr(association->allowed_qos, id);
}

static bool has_minutes(const struct limit_holder *holder, const struct job_request *request,
                        int64_t more_s, struct error *why_not)
{
    const int64_t amounts[TRES_COUNT] = {request->cpus, request->mem_mb};
    for (enum tres tres = 0; holder && tres < TRES_COUNT; tres++)
        if (holder->minutes_left[tres] != UNSET &&
            holder->minutes_left[tres] / max64(1, request->node_count) / max64(1, amounts[tres]) <
                more_s / 60)
            return FAIL(why_not, "%s %s has too few minutes left",
                        holder->is_qos ? "QOS" : "account", holder->name);
    return true;
}

bool budgets_allow(const struct cluster *cluster, const struct job_request *request, int64_t more_s,
                   struct error *why_not)
{
    bool allows = has_minutes(find_qos(cluster, request->place.qos), request, more_s, why_not);
    for (size_t i = 0; i < cluster->partition_count; i++)
        if (strcmp(cluster->partitions[i].name, request->place.partition) == 0)
            allows &= has_minutes(find_qos(cluster, cluster->partitions[i].qos), request, more_s,
                                  why_not);
    const struct limit_holder *association = find_association(cluster, request->association_id);
    for (int level = 0; association && level < ANCESTORS_MAX; level++) {
        allows &= has_minutes(association, request, more_s, why_not);
        association = find_association(cluster, association->parent_id);
    }
    return allows;
}
