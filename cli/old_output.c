#include "cli/old_output.h"

#include "common/kept_output.h"
#include "common/name_table.h"
#include "common/text.h"
#include "slurm/job_paths.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Asked once, so that the tasks that this command requeues do not stand in each other's way. */
static const struct rows *own_jobs(struct error *error)
{
    static struct rows rows;
    static bool is_read;
    is_read = is_read || job_outputs_read(getuid(), &rows, error);
    return is_read ? &rows : NULL;
}

/* Tasks may share a file, and the first that was requeued may be writing a new one by now. */
static GHashTable *moved(void)
{
    static GHashTable *paths;
    return paths = paths ? paths : name_table_new(NULL);
}

struct old_file {
    int64_t job_id;
    int64_t attempt;
    struct kept_output kept; /* once it has been moved */
};

/* The report of a job that exited 0 has no paths, but the controller may still have them. */
static const char *path_of(const struct report *report, const struct rows *jobs, size_t index)
{
    const struct job_output_row *rows = jobs->data;
    for (size_t i = 0;
         i < jobs->count && !report->output.paths[0][0] && !report->output.paths[1][0]; i++)
        if (rows[i].job_id == report->job.job_id)
            return rows[i].paths[index];
    return report->output.paths[index];
}

bool old_output_add(const struct report *report, bool is_new_job, GHashTable *paths,
                    struct error *error)
{
    const struct rows *jobs = own_jobs(error);
    const char *added[ARRAY_LENGTH(report->output.paths)] = {NULL};
    if (!jobs)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(report->output.paths) && report->submission.appends != 1;
         i++) {
        const char *path = path_of(report, jobs, i);
        struct stat status;
        if ((is_new_job && report->submission.names_job[i] == 1) || lstat(path, &status) < 0 ||
            !S_ISREG(status.st_mode))
            continue;
        const struct job_output_row *other =
            job_outputs_find_other(jobs, path, report->job.job_id, true);
        if (other)
            return FAIL(error, "job %" PRId64 " is now writing to its output file, %s",
                        other->job_id, path);
        /* With retries of its own, a requeued job sees to its output as it starts. */
        if (is_new_job || !report->policy.retry_options[0] || report->policy.keeps_output == 1)
            added[i] = path;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(added); i++)
        if (added[i] && !g_hash_table_contains(paths, added[i]))
            *(struct old_file *)name_table_entry(paths, added[i], sizeof(struct old_file)) =
                (struct old_file){report->job.job_id, attempt_number(&report->job)};
    return true;
}

bool old_output_move(GHashTable *paths, struct error *error)
{
    GHashTableIter files;
    void *path;
    void *entry;
    for (g_hash_table_iter_init(&files, paths); g_hash_table_iter_next(&files, &path, &entry);) {
        struct old_file *file = entry;
        if (!g_hash_table_contains(moved(), path) &&
            !kept_output_move(path, file->job_id, file->attempt, &file->kept, error)) {
            file->kept.path[0] = '\0';
            old_output_settle(paths, false);
            return false;
        }
    }
    return true;
}

void old_output_settle(GHashTable *paths, bool is_retried)
{
    GHashTableIter files;
    void *path;
    void *entry;
    for (g_hash_table_iter_init(&files, paths); g_hash_table_iter_next(&files, &path, &entry);) {
        char *kept = ((struct old_file *)entry)->kept.path;
        if (kept[0] && (is_retried || rename(kept, path) < 0))
            printf("Its output is kept as %s\n", text_defang(kept));
        if (kept[0] && is_retried)
            name_table_add(moved(), path);
        kept[0] = '\0';
    }
}
