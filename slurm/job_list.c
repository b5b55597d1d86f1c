#include "slurm/job_list.h"

#include "slurm/job_facts.h"

#include <errno.h>

static int compare_summaries(const void *left, const void *right)
{
    uint32_t a = ((const struct job_summary *)left)->job_id;
    uint32_t b = ((const struct job_summary *)right)->job_id;
    return (a > b) - (a < b);
}

static int compare_jobs(const void *left, const void *right)
{
    uint32_t a = ((const slurm_job_info_t *)left)->job_id;
    uint32_t b = ((const slurm_job_info_t *)right)->job_id;
    return (a > b) - (a < b);
}

static void sort_jobs(job_info_msg_t *found)
{
    if (found && found->record_count)
        qsort(found->job_array, found->record_count, sizeof *found->job_array, compare_jobs);
}

static bool list_summaries(const void *unused, FILE *stream, struct error *error)
{
    (void)unused;
    job_info_msg_t *found = NULL;
    if (slurm_load_jobs(0, &found, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    sort_jobs(found);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const slurm_job_info_t *job = &found->job_array[i];
        uint32_t state = job->job_state & JOB_STATE_BASE;
        struct job_summary row = {job->job_id, job->restart_cnt,
                                  state == JOB_RUNNING || state == JOB_SUSPENDED, job->submit_time,
                                  state == JOB_NODE_FAIL ? job->end_time : 0};
        fwrite(&row, sizeof row, 1, stream);
    }
    return true;
}

bool job_list_read(struct rows *jobs, struct error *error)
{
    return rows_read(&(struct rows_source){list_summaries, NULL, sizeof(struct job_summary)}, jobs,
                     error);
}

const struct job_summary *job_list_find(const struct rows *jobs, int64_t job_id)
{
    struct job_summary key = {(uint32_t)job_id};
    return jobs->count ? bsearch(&key, jobs->data, jobs->count, sizeof key, compare_summaries)
                       : NULL;
}

struct wanted {
    const struct job_key *keys;
    size_t count;
};

/* The narrowest request that covers them all. */
static int load_wanted(const struct wanted *wanted, job_info_msg_t **found)
{
    const struct job_key *first = wanted->keys;
    if (wanted->count == 1)
        return slurm_load_job(found, JOB_ARGUMENT((uint32_t)first->job_id), SHOW_HERE);
    for (size_t i = 1; i < wanted->count; i++)
        if (wanted->keys[i].uid != first->uid)
            return slurm_load_jobs(0, found, SHOW_HERE);
    return slurm_load_job_user(found, (uint32_t)first->uid, SHOW_HERE);
}

static bool list_facts(const void *argument, FILE *stream, struct error *error)
{
    const struct wanted *wanted = argument;
    job_info_msg_t *found = NULL;
    if (load_wanted(wanted, &found) != SLURM_SUCCESS && errno != ESLURM_INVALID_JOB_ID)
        return fail_with_slurm_error(error);
    sort_jobs(found);
    for (size_t i = 0; i < wanted->count; i++) {
        slurm_job_info_t key = {.job_id = (uint32_t)wanted->keys[i].job_id};
        struct job_facts facts;
        facts_from_slurm(
            found && found->record_count
                ? bsearch(&key, found->job_array, found->record_count, sizeof key, compare_jobs)
                : NULL,
            &facts);
        fwrite(&facts, sizeof facts, 1, stream);
    }
    return true;
}

bool job_list_read_facts(const struct job_key *keys, size_t count, struct rows *facts,
                         struct error *error)
{
    return rows_read(
        &(struct rows_source){list_facts, &(struct wanted){keys, count}, sizeof(struct job_facts)},
        facts, error);
}
