#include "cli/old_output.h"

#include "common/kept_output.h"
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
static json_t *moved(void)
{
    static json_t *paths;
    return paths = paths ? paths : json_object();
}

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

/* paths gets {job_id, attempt} under each file's name, and then "kept" once it has been moved. */
bool old_output_add(const struct report *report, bool is_new_job, json_t *paths,
                    struct error *error)
{
    const struct rows *jobs = own_jobs(error);
    json_auto_t *added = json_object();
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
            json_object_set_new(added, path,
                                json_pack("{s:I, s:I}", "job_id", (json_int_t)report->job.job_id,
                                          "attempt", (json_int_t)attempt_number(&report->job)));
    }
    json_object_update_missing(paths, added);
    return true;
}

bool old_output_move(json_t *paths, struct error *error)
{
    const char *path;
    json_t *entry;
    json_object_foreach (paths, path, entry) {
        struct kept_output kept;
        if (json_object_get(moved(), path))
            continue;
        if (!kept_output_move(path, json_integer_value(json_object_get(entry, "job_id")),
                              json_integer_value(json_object_get(entry, "attempt")), &kept,
                              error)) {
            old_output_settle(paths, false);
            return false;
        }
        json_object_set_new(entry, "kept", json_string(kept.path));
    }
    return true;
}

void old_output_settle(json_t *paths, bool is_retried)
{
    const char *path;
    json_t *entry;
    json_object_foreach (paths, path, entry) {
        char kept[PATH_MAX];
        TEXT_COPY(kept, json_string_value(json_object_get(entry, "kept")));
        if (kept[0] && (is_retried || rename(kept, path) < 0))
            printf("Its output is kept as %s\n", text_defang(kept));
        if (kept[0] && is_retried)
            json_object_set_new(moved(), path, json_true());
        json_object_del(entry, "kept");
    }
}
