#include "slurm/job_paths.h"

#include "common/text.h"
#include "slurm/call.h"
#include "slurm/releases.h"

#include <string.h>
#include <sys/stat.h>

struct lookup {
    uint32_t job_id;
    struct job_paths paths;
};

static void copy_path(void (*get)(char *, int, job_info_t *), job_info_t *job, char path[PATH_MAX])
{
    char given[PATH_MAX] = "";
    get(given, sizeof given, job);
    bool is_relative = given[0] && given[0] != '/' && job->work_dir;
    path[0] = '\0';
    text_append(path, PATH_MAX, "%s%s%s", is_relative ? job->work_dir : "", is_relative ? "/" : "",
                given);
}

static bool find_paths(void *data, struct error *error)
{
    struct lookup *lookup = data;
    job_info_msg_t *found = NULL;
    if (slurm_load_job(&found, JOB_ARGUMENT(lookup->job_id), SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    for (job_info_t *job = found->job_array; job < found->job_array + found->record_count; job++) {
        if (job->job_id != lookup->job_id)
            continue;
        copy_path(slurm_get_job_stdin, job, lookup->paths.input);
        copy_path(slurm_get_job_stdout, job, lookup->paths.output);
        copy_path(slurm_get_job_stderr, job, lookup->paths.error);
        lookup->paths.gid = job->group_id;
    }
    return true;
}

bool job_paths_read(int64_t job_id, struct job_paths *paths, struct error *error)
{
    static struct lookup lookup;
    lookup = (struct lookup){(uint32_t)job_id};
    bool answered = call_slurm(find_paths, &lookup, sizeof lookup, error);
    *paths = lookup.paths;
    return answered;
}

static bool list_outputs(const void *uid, FILE *stream, struct error *error)
{
    job_info_msg_t *found = NULL;
    if (slurm_load_job_user(&found, (uint32_t) * (const int64_t *)uid, SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    for (job_info_t *job = found->job_array; job < found->job_array + found->record_count; job++) {
        uint32_t state = job->job_state & JOB_STATE_BASE;
        struct job_output_row row = {job->job_id, state == JOB_RUNNING || state == JOB_SUSPENDED};
        char path[PATH_MAX];
        if (!job->batch_flag || (state == JOB_PENDING && job->restart_cnt == 0))
            continue;
        copy_path(slurm_get_job_stderr, job, path);
        TEXT_COPY(row.paths[0], path);
        copy_path(slurm_get_job_stdout, job, path);
        TEXT_COPY(row.paths[1], path);
        TEXT_COPY(row.folder, job->work_dir);
        TEXT_COPY(row.nodes, job->nodes);
        /* A requeue sets the time of submission anew. */
        row.end_ms = (state == JOB_PENDING ? job->submit_time : job->end_time) * SECOND_MS;
        fwrite(&row, sizeof row, 1, stream);
    }
    return true;
}

bool job_outputs_read(int64_t uid, struct rows *outputs, struct error *error)
{
    return rows_read(&(struct rows_source){list_outputs, &uid, sizeof(struct job_output_row)},
                     outputs, error);
}

/* One file may be named through a link, and root may not look at a user's folders to find out. */
static bool may_be_same(const char *one, const char *other)
{
    struct stat statuses[2];
    if (strcmp(basename(one), basename(other)) != 0)
        return false;
    return getuid() == 0 || strcmp(one, other) == 0 ||
           (stat(one, &statuses[0]) == 0 && stat(other, &statuses[1]) == 0 &&
            statuses[0].st_ino == statuses[1].st_ino && statuses[0].st_dev == statuses[1].st_dev);
}

const struct job_output_row *job_outputs_find_other(const struct rows *outputs, const char *path,
                                                    int64_t job_id, bool must_run)
{
    const struct job_output_row *rows = outputs->data;
    for (size_t i = 0; i < outputs->count; i++)
        if (rows[i].job_id != job_id && (rows[i].is_running || !must_run) &&
            (may_be_same(rows[i].paths[0], path) || may_be_same(rows[i].paths[1], path)))
            return &rows[i];
    return NULL;
}
