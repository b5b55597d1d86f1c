#include "slurm/snapshot.h"

#include "common/text.h"
#include "slurm/call.h"
#include "slurm/hostlist.h"

#include <sys/mman.h>

#define NODES_MAX 200000
#define JOBS_MAX 10000000

/* The isolated child writes straight into it, and only the pages that it touches take memory. */
static bool take_snapshot(void **shared, size_t size, isolated_work work, struct error *error)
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
    struct node_snapshot *snapshot = *(void **)data;
    node_info_msg_t *found = NULL;
    if (slurm_load_node(0, &found, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    snapshot->count = 0;
    for (uint32_t i = 0; i < found->record_count && snapshot->count < NODES_MAX; i++) {
        const node_info_t *node = &found->node_array[i];
        if (!node->name)
            continue;
        struct node_state *state = &snapshot->nodes[snapshot->count++];
        TEXT_COPY(state->name, node->name);
        state->is_down = (node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN;
        state->slurmd_start_s = node->slurmd_start_time;
    }
    return true;
}

const struct node_snapshot *snapshot_of_nodes(struct error *error)
{
    static void *shared;
    size_t size = sizeof(struct node_snapshot) + NODES_MAX * sizeof(struct node_state);
    return take_snapshot(&shared, size, list_nodes, error) ? shared : NULL;
}

const char *snapshot_first_down(const struct node_snapshot *snapshot, const char *node_list)
{
    for (size_t i = 0; snapshot && i < snapshot->count; i++)
        if (snapshot->nodes[i].is_down &&
            position_in_hostlist(snapshot->nodes[i].name, node_list) >= 0)
            return snapshot->nodes[i].name;
    return NULL;
}

static int compare_jobs(const void *left, const void *right)
{
    uint32_t a = ((const struct job_summary *)left)->job_id;
    uint32_t b = ((const struct job_summary *)right)->job_id;
    return (a > b) - (a < b);
}

static bool list_jobs(void *data, struct error *error)
{
    struct job_snapshot *snapshot = *(void **)data;
    job_info_msg_t *found = NULL;
    if (slurm_load_jobs(0, &found, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    for (snapshot->count = 0; snapshot->count < found->record_count && snapshot->count < JOBS_MAX;
         snapshot->count++) {
        const slurm_job_info_t *job = &found->job_array[snapshot->count];
        uint32_t state = job->job_state & JOB_STATE_BASE;
        snapshot->jobs[snapshot->count] = (struct job_summary){
            job->job_id, job->restart_cnt, state == JOB_RUNNING || state == JOB_SUSPENDED,
            job->submit_time, state == JOB_NODE_FAIL ? job->end_time : 0};
    }
    qsort(snapshot->jobs, snapshot->count, sizeof *snapshot->jobs, compare_jobs);
    return true;
}

const struct job_snapshot *snapshot_of_jobs(struct error *error)
{
    static void *shared;
    size_t size = sizeof(struct job_snapshot) + JOBS_MAX * sizeof(struct job_summary);
    return take_snapshot(&shared, size, list_jobs, error) ? shared : NULL;
}

const struct job_summary *snapshot_find_job(const struct job_snapshot *snapshot, int64_t job_id)
{
    struct job_summary key = {(uint32_t)job_id};
    return bsearch(&key, snapshot->jobs, snapshot->count, sizeof key, compare_jobs);
}
