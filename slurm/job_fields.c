#include "slurm/job_fields.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define GRES_PREFIX (SLURM_AT_LEAST(23, 11) ? "gres/" : "gres:")

/* The controller writes "gres/gpu:4096". */
int64_t job_fields_mem_per_gpu_mb(const slurm_job_info_t *job)
{
    /* Without JOB_MEM_SET, pn_min_memory is only the partition's default. */
    bool is_per_gpu = job->mem_per_tres && !(job->bitflags & JOB_MEM_SET);
    const char *name = is_per_gpu ? strstr(job->mem_per_tres, "gpu") : NULL;
    int64_t size_mb = name && name[strlen("gpu")] ? strtoll(name + strlen("gpu:"), NULL, 10) : 0;
    return size_mb > 0 && size_mb <= MAX_SIZE_MB ? size_mb : UNSET;
}

static int64_t wanted_memory(const struct job_change *change)
{
    return change->mem_per_cpu_mb > 0 ? change->mem_per_cpu_mb : change->amounts[RESOURCE_MEM];
}

static void set_memory(const struct job_change *change, job_desc_msg_t *update)
{
    static char per_gpu[32];
    if (change->mem_per_gpu_mb > 0) {
        snprintf(per_gpu, sizeof per_gpu, "%sgpu:%" PRId64, GRES_PREFIX, change->mem_per_gpu_mb);
        update->mem_per_tres = per_gpu;
        return;
    }
    update->pn_min_memory =
        (uint64_t)wanted_memory(change) | (change->mem_per_cpu_mb > 0 ? MEM_PER_CPU : 0);
}

static int64_t memory_gain(const struct job_change *change, const slurm_job_info_t *job)
{
    if (change->mem_per_gpu_mb > 0)
        return change->mem_per_gpu_mb - job_fields_mem_per_gpu_mb(job);
    return wanted_memory(change) - (int64_t)(job->pn_min_memory & ~MEM_PER_CPU);
}

static void set_time(const struct job_change *change, job_desc_msg_t *update)
{
    update->time_limit = (uint32_t)(change->amounts[RESOURCE_TIME] / 60);
}

static int64_t time_gain(const struct job_change *change, const slurm_job_info_t *job)
{
    return change->amounts[RESOURCE_TIME] / 60 - job->time_limit;
}

static void set_cpus(const struct job_change *change, job_desc_msg_t *update)
{
    update->cpus_per_task = (uint16_t)change->amounts[RESOURCE_CPUS];
    update->pn_min_cpus = update->cpus_per_task;
    update->min_cpus = (uint32_t)change->tasks * update->cpus_per_task;
}

static int64_t cpus_gain(const struct job_change *change, const slurm_job_info_t *job)
{
    return change->amounts[RESOURCE_CPUS] - job->cpus_per_task;
}

static const struct {
    void (*set)(const struct job_change *change, job_desc_msg_t *update);
    int64_t (*gain)(const struct job_change *change, const slurm_job_info_t *job);
} slurm_fields[RESOURCE_COUNT] = {
    [RESOURCE_MEM] = {set_memory, memory_gain},
    [RESOURCE_TIME] = {set_time, time_gain},
    [RESOURCE_CPUS] = {set_cpus, cpus_gain},
};

static char *or_null(const char *text)
{
    return *text ? (char *)text : NULL;
}

static char *gres_list(const struct job_change *change, enum gres_scope scope)
{
    static struct gres_request lists;
    char *list = lists.lists[scope];
    text_copy(list, GRES_LIST_SIZE, change->gres.lists[scope]);
    for (char *item = list; (item = strstr(item, "gres/")); item++)
        item[strlen("gres")] = GRES_PREFIX[strlen("gres")];
    return or_null(list);
}

void job_fields_set(const struct job_change *change, job_desc_msg_t *update)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (change->amounts[resource] > 0)
            slurm_fields[resource].set(change, update);
    if (change->time_min_s > 0)
        update->time_min = (uint32_t)(change->time_min_s / 60);
    update->tres_per_node = gres_list(change, GRES_PER_NODE);
    update->tres_per_job = gres_list(change, GRES_PER_JOB);
    update->tres_per_task = gres_list(change, GRES_PER_TASK);
    update->partition = or_null(change->place.partition);
    update->qos = or_null(change->place.qos);
    update->features = or_null(change->place.constraint);
    update->dependency = or_null(change->dependency);
    update->exc_nodes = change->sets_excluded ? (char *)change->place.excluded : NULL;
    update->begin_time = divide_up(change->begin_ms, SECOND_MS);
}

bool job_fields_would_rise(const struct job_change *change, const slurm_job_info_t *job)
{
    bool gains = false;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t gain = change->amounts[resource] > 0 ? slurm_fields[resource].gain(change, job) : 0;
        if (gain < 0)
            return false;
        gains |= gain > 0;
    }
    return gains;
}
