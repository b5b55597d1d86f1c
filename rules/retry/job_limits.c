#include "rules/retry/job_limits.h"

#include "rules/retry/accounting_limits.h"
#include "rules/retry/features.h"
#include "rules/retry/gres.h"

#include <string.h>

static void add_partition_limits(const struct partition *partition, struct limits *limits)
{
    const char *holder = partition->mem_limit_is_clusters ? "the cluster" : partition->name;
    ceiling_lower(&limits->ceilings[RESOURCE_TIME], partition->max_time_s,
                  "the limit of partition %s", partition->name);
    ceiling_lower(&limits->ceilings[RESOURCE_CPUS], partition->max_cpus_per_node,
                  "the limit of partition %s", partition->name);
    ceiling_lower(&limits->ceilings[RESOURCE_MEM], partition->max_mem_mb, "the MaxMemPerNode of %s",
                  holder);
    ceiling_lower(&limits->mem_per_cpu, partition->max_mem_per_cpu_mb, "the MaxMemPerCPU of %s",
                  holder);
    limits->default_time_s = partition->default_time_s;
}

static bool has_what_it_needs(const struct node *node, const struct job_request *request,
                              const struct next_attempt *next)
{
    struct gres_request gres = gres_after(&request->gres, &next->gres);
    return node->has_long_lists ||
           (features_satisfy(node->features, next->place.constraint) &&
            gres_satisfy(node->gres, gres.lists[GRES_PER_NODE], 1) &&
            gres_satisfy(node->gres, gres.lists[GRES_PER_TASK], 1) &&
            gres_satisfy(node->gres, gres.lists[GRES_PER_JOB], request->node_count));
}

static void add_nodes(const struct cluster *cluster, const struct partition *partition,
                      const struct evidence *attempt, const struct next_attempt *next,
                      struct limits *limits)
{
    const struct job_request *request = attempt->request;
    bool has_all = strcmp(partition->nodes, "ALL") == 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        const struct node *node = &cluster->nodes[i];
        bool is_own = strcmp(node->name, blamed_node(attempt)) == 0;
        if (is_own)
            limits->own_node_mb = node->mem_mb;
        bool is_named = !request->required_nodes[0] || request->node_count > 1 || is_own;
        if (is_named && has_what_it_needs(node, request, next) &&
            (has_all || cluster->position_in_hostlist(node->name, partition->nodes) >= 0) &&
            cluster->position_in_hostlist(node->name, next->place.excluded) < 0) {
            bool is_up = !node->is_down && !node->is_drained;
            limits_add_node(limits, node->mem_mb, node->cpus, is_up && !is_own);
            if (is_up && is_own)
                limits->own_node_cpus = node->cpus;
        }
    }
}

bool job_limits(const struct cluster *cluster, const struct evidence *attempt,
                const struct next_attempt *next, struct limits *limits, struct error *why_not)
{
    const struct place *place = &next->place;
    /* PrivateData can hide them all from a user. */
    *limits =
        (struct limits){.knows_nodes = cluster->node_count > 0 && cluster->partition_count > 0};
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const struct partition *partition = &cluster->partitions[i];
        if (strcmp(partition->name, place->partition) != 0)
            continue;
        add_partition_limits(partition, limits);
        add_nodes(cluster, partition, attempt, next, limits);
        add_accounting_limits(cluster, attempt->request, place->qos, partition->qos, limits);
    }
    return strcmp(place->qos, attempt->request->place.qos) == 0 ||
           may_use_qos(cluster, attempt->request->association_id, place->qos) ||
           FAIL(why_not, "Slurm would refuse QOS %s to its owner (Invalid qos specification)",
                place->qos);
}
