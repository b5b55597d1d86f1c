#include "agent/failed_launch.h"

#include "common/isolate.h"
#include "common/text.h"
#include "slurm/job_paths.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define DEADLINE_MS (2 * SECOND_MS)

struct probe {
    struct job_paths paths;
    struct job_output output;
};

/* The error that open() would give, or 0. */
static int error_of_opening(const char *path, int mode)
{
    struct stat status;
    char folder[PATH_MAX];
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) && mode == W_OK ? EISDIR
               : access(path, mode) == 0               ? 0
                                                       : errno;
    if (errno != ENOENT || mode != W_OK)
        return errno;
    text_copy(folder, (size_t)(strrchr(path, '/') - path) + 2, path);
    return access(folder, W_OK | X_OK) == 0 ? 0 : errno;
}

static bool probe_files(void *data, struct error *error)
{
    (void)error;
    struct probe *probe = data;
    const struct {
        const char *path, *noun;
        int mode;
    } files[] = {
        {probe->paths.input, "input", R_OK},
        {probe->paths.output, "output", W_OK},
        {probe->paths.error, "error", W_OK},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        int cause = files[i].path[0] == '/' ? error_of_opening(files[i].path, files[i].mode) : 0;
        if (cause == 0)
            continue;
        probe->output.likely_line[0] = '\0';
        TEXT_APPEND(probe->output.likely_line, "Its %s file %s cannot be opened: %s.",
                    files[i].noun, files[i].path, strerror(cause));
        if (cause == ENOENT && files[i].mode == W_OK)
            TEXT_APPEND(probe->output.likely_line, " Its folder is missing on the node.");
        break;
    }
    return true;
}

void failed_launch_explain(struct job *job)
{
    static struct probe probe;
    probe.output = job->report.output;
    if (job_try(job,
                job_paths_read(job->id, &probe.paths, &job->error) &&
                    isolate((struct isolation){"the job's files", DEADLINE_MS, &job->files.owner},
                            probe_files, &probe, sizeof probe, &job->error)))
        job->report.output = probe.output;
}
