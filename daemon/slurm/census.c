#include "daemon/slurm/census.h"

#include "common/text.h"
#include "daemon/slurm/call.h"
#include "daemon/slurm/hostlist.h"

#include <sys/mman.h>

#define NODES_MAX 200000
#define JOBS_MAX 10000000

/* The isolated child writes straight into it, and only the pages that it touches take memory. */
static bool take_census(void **shared, size_t size, isolated_work work, struct error *error)
{
    if (!*shared) {
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED)
            return FAIL(error, "mmap: %m");
        *shared = memory;
    }
    return call_slurm(NULL, work, shared, sizeof *shared, error);
}

static bool list_nodes(void *data, struct error *error)
{
    struct node_census *census = *(void **)data;
    node_info_msg_t *found = NULL;
    if (slurm_load_node(0, &found, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    census->count = 0;
    for (uint32_t i = 0; i < found->record_count && census->count < NODES_MAX; i++) {
        const node_info_t *node = &found->node_array[i];
        if (!node->name)
            continue;
        struct node_state *state = &census->nodes[census->count++];
        TEXT_COPY(state->name, node->name);
        state->is_down = (node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN;
        state->slurmd_start_s = node->slurmd_start_time;
    }
    return true;
}

const struct node_census *census_of_nodes(struct error *error)
{
    static void *shared;
    size_t size = sizeof(struct node_census) + NODES_MAX * sizeof(struct node_state);
    return take_census(&shared, size, list_nodes, error) ? shared : NULL;
}

const char *census_first_down(const struct node_census *census, const char *node_list)
{
    for (size_t i = 0; census && i < census->count; i++)
        if (census->nodes[i].is_down && position_in_hostlist(census->nodes[i].name, node_list) >= 0)
            return census->nodes[i].name;
    return NULL;
}

static int compare_jobs(const void *left, const void *right)
{
    uint32_t a = ((const struct job_state *)left)->job_id;
    uint32_t b = ((const struct job_state *)right)->job_id;
    return (a > b) - (a < b);
}

static bool list_jobs(void *data, struct error *error)
{
    struct job_census *census = *(void **)data;
    job_info_msg_t *found = NULL;
    if (slurm_load_jobs(0, &found, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    for (census->count = 0; census->count < found->record_count && census->count < JOBS_MAX;
         census->count++) {
        const slurm_job_info_t *job = &found->job_array[census->count];
        uint32_t state = job->job_state & JOB_STATE_BASE;
        census->jobs[census->count] = (struct job_state){
            job->job_id, job->restart_cnt, state == JOB_RUNNING || state == JOB_SUSPENDED,
            job->submit_time, state == JOB_NODE_FAIL ? job->end_time : 0};
    }
    qsort(census->jobs, census->count, sizeof *census->jobs, compare_jobs);
    return true;
}

const struct job_census *census_of_jobs(struct error *error)
{
    static void *shared;
    size_t size = sizeof(struct job_census) + JOBS_MAX * sizeof(struct job_state);
    return take_census(&shared, size, list_jobs, error) ? shared : NULL;
}

const struct job_state *census_find_job(const struct job_census *census, int64_t job_id)
{
    struct job_state key = {(uint32_t)job_id};
    return bsearch(&key, census->jobs, census->count, sizeof key, compare_jobs);
}
