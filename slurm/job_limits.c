#include "slurm/job_limits.h"

#include "rules/retry/features.h"
#include "slurm/accounting.h"
#include "slurm/call.h"
#include "slurm/hostlist.h"

#include <string.h>

struct reading {
    const struct report *report;
    const struct place *place;
    struct limits limits;
};

static void add_memory_limit(uint64_t limit, const char *name, struct limits *limits)
{
    int64_t limit_mb = (int64_t)(limit & ~MEM_PER_CPU);
    if (limit_mb > MAX_SIZE_MB)
        return;
    if (limit & MEM_PER_CPU)
        ceiling_lower(&limits->mem_per_cpu, limit_mb,
                      "the MaxMemPerCPU of %s (cpus=x2 brings more)", name);
    else
        ceiling_lower(&limits->ceilings[RESOURCE_MEM], limit_mb, "the MaxMemPerNode of %s", name);
}

static void add_partition_limits(const partition_info_t *partition, struct limits *limits)
{
    if (partition->max_time < NO_VAL)
        ceiling_lower(&limits->ceilings[RESOURCE_TIME], (int64_t)partition->max_time * 60,
                      "the limit of partition %s", partition->name);
    if (partition->max_cpus_per_node < NO_VAL)
        ceiling_lower(&limits->ceilings[RESOURCE_CPUS], partition->max_cpus_per_node,
                      "the limit of partition %s", partition->name);
    if (partition->max_mem_per_cpu)
        add_memory_limit(partition->max_mem_per_cpu, partition->name, limits);
    else
        add_memory_limit(slurm_conf.max_mem_per_cpu, "the cluster", limits);
    uint16_t minutes = partition->over_time_limit == NO_VAL16 ? slurm_conf.over_time_limit
                                                              : partition->over_time_limit;
    limits->over_time_s =
        minutes == INFINITE16 ? MAX_DURATION_MS / SECOND_MS : (int64_t)minutes * 60;
}

static bool is_in_partition(const partition_info_t *partition, int64_t index)
{
    for (const int32_t *range = partition->node_inx; range && range[0] != -1; range += 2)
        if (range[0] <= index && index <= range[1])
            return true;
    return false;
}

static void add_nodes(const node_info_msg_t *nodes, const partition_info_t *partition,
                      struct reading *reading)
{
    const struct report *report = reading->report;
    for (uint32_t i = 0; i < nodes->record_count; i++) {
        const node_info_t *node = &nodes->node_array[i];
        uint32_t state = node->node_state & NODE_STATE_BASE;
        if (!node->name || state == NODE_STATE_FUTURE)
            continue;
        int64_t mem_mb = (int64_t)(node->real_memory - node->mem_spec_limit);
        bool is_own = strcmp(node->name, blamed_node(EVIDENCE_OF(report))) == 0;
        bool is_up = state != NODE_STATE_DOWN && !(node->node_state & NODE_STATE_DRAIN);
        if (is_own)
            reading->limits.own_node_mb = mem_mb;
        bool is_named =
            !report->request.required_nodes[0] || report->request.node_count > 1 || is_own;
        if (is_named && is_in_partition(partition, i) &&
            position_in_hostlist(node->name, reading->place->excluded) < 0 &&
            features_satisfy(node->features ? node->features : "", reading->place->constraint))
            limits_add_node(&reading->limits, mem_mb,
                            node->cpus_efctv ? node->cpus_efctv : node->cpus, is_up && !is_own);
    }
}

static bool read_job_limits(void *data, struct error *error)
{
    struct reading *reading = data;
    partition_info_msg_t *partitions = NULL;
    node_info_msg_t *nodes = NULL;
    if (slurm_load_partitions(0, &partitions, SHOW_HERE) != SLURM_SUCCESS ||
        slurm_load_node(0, &nodes, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    /* PrivateData can hide them all from a user. */
    reading->limits.knows_nodes = nodes->record_count > 0 && partitions->record_count > 0;
    for (uint32_t i = 0; i < partitions->record_count; i++) {
        const partition_info_t *partition = &partitions->partition_array[i];
        if (!partition->name || strcmp(partition->name, reading->place->partition) != 0)
            continue;
        add_partition_limits(partition, &reading->limits);
        add_nodes(nodes, partition, reading);
        return accounting_add_limits(reading->report, reading->place->qos, partition->qos_char,
                                     &reading->limits, error);
    }
    return true;
}

bool job_limits_read(const struct report *report, const struct place *place, struct limits *limits,
                     struct error *error)
{
    struct reading reading = {report, place};
    bool answered = call_slurm(NULL, read_job_limits, &reading, sizeof reading, error);
    *limits = reading.limits;
    return answered;
}
