#include "agent/files/neighbours.h"

#include "agent/history.h"
#include "common/clock.h"
#include "slurm/job_paths.h"

#include <string.h>

/* The default of MinJobAge, after which the controller forgets a job. */
#define REMEMBERED_MS (5 * MINUTE_MS)

struct neighbour {
    const char *folder; /* in which it works; "" if it may be any */
    bool is_only_here;
};

struct marking {
    const struct job *job;
    bool kernel_saw;
    GPtrArray *files;
};

/* Jobs in unrelated folders are taken to keep out of each other's, but to share all else. */
static void mark_for(const struct marking *marking, struct neighbour neighbour)
{
    const char *own = marking->job->files.folder;
    bool is_related = !neighbour.folder[0] || path_is_within(own, neighbour.folder) ||
                      path_is_within(neighbour.folder, own);
    for (guint i = 0; i < marking->files->len; i++) {
        struct touched_file *file = marking->files->pdata[i];
        bool would_have_shown =
            marking->kernel_saw && neighbour.is_only_here && !file_has(file, FILE_IS_FOLDER);
        if (is_related || file_has(file, FILE_IS_OUTSIDE))
            file->flags |= FILE_HAS_NEIGHBOUR | (would_have_shown ? 0U : FILE_MAY_BE_SHARED);
    }
}

static void drop_if_log(const struct marking *marking, const struct rows *jobs)
{
    for (guint i = 0; i < marking->files->len; i++) {
        struct touched_file *file = marking->files->pdata[i];
        if (job_outputs_find_other(jobs, file->path, marking->job->id, false))
            file->flags |= file_has(file, FILE_IS_OURS) ? 0 : FILE_IS_UNCHANGED;
    }
}

static bool ask_controller(const struct marking *marking, struct job *job)
{
    struct rows jobs = {0};
    if (!job_try(job, job_outputs_read(job->files.owner.uid, &jobs, &job->error)))
        return false;
    const struct job_output_row *rows = jobs.data;
    for (const struct job_output_row *row = rows; row < rows + jobs.count; row++)
        if (row->job_id != job->id &&
            (row->is_running || row->end_ms + SECOND_MS > job->report.job.start_ms))
            mark_for(marking, (struct neighbour){row->folder, strcmp(row->nodes, job->node) == 0});
    drop_if_log(marking, &jobs);
    rows_free(&jobs);
    return true;
}

/* For the jobs that the controller has forgotten, and the attempts of those that wait again. */
static bool ask_history(const struct marking *marking, struct job *job)
{
    static struct report other;
    struct error not_ours;
    struct query query;
    fields_clear(query_fields, &query);
    query.since_ms = job->report.job.start_ms;
    json_auto_t *rows = history_find_attempts(job, query);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (row_report(json_array_get(rows, i), &other, &not_ours) && other.job.job_id != job->id &&
            other.job.batch == 1)
            mark_for(marking, (struct neighbour){submission_folder(&other.submission),
                                                 other.request.node_count <= 1 &&
                                                     strcmp(other.job.node, job->node) == 0});
    bool knows_all_nodes = job->config.hub.host[0] && !job->hub_is_away;
    bool may_lack_sibling = job->report.job.array_job_id != UNSET && !knows_all_nodes;
    return wall_ms() - job->report.job.start_ms < REMEMBERED_MS ||
           (json_array_size(rows) < QUERY_PAGE && !may_lack_sibling);
}

void neighbours_mark(struct job *job, bool kernel_saw, GTree *files)
{
    g_autoptr(GPtrArray) all = touched_in_order(files);
    g_autoptr(GPtrArray) open_to_doubt = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        struct touched_file *file = all->pdata[i];
        if (!file_has(file, FILE_IS_UNCHANGED | FILE_IS_MISSING) &&
            (file_has(file, FILE_APPENDED | FILE_UPDATED | FILE_IS_FOLDER) ||
             !file_has(file, FILE_IS_OURS) || file_kind_of(file->path) == KIND_LOCK))
            g_ptr_array_add(open_to_doubt, file);
    }
    struct marking marking = {job, kernel_saw, open_to_doubt};
    if (open_to_doubt->len > 0 && !(ask_controller(&marking, job) && ask_history(&marking, job)))
        mark_for(&marking, (struct neighbour){""});
}
