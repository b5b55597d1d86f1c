#include "agent/files/survey.h"

#include "agent/files/folder.h"
#include "agent/files/list_file.h"
#include "agent/files/neighbours.h"
#include "agent/files/open_files.h"
#include "agent/files/yields.h"
#include "agent/step/state.h"
#include "common/clock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A signal may have come this long before we noted it. */
#define SIGNAL_LAG_MS SECOND_MS
/* A sample so close to the script's end may have come after its failure. */
#define LAST_MOMENTS_MS 300
/* A file's times come from a clock that ticks this coarsely. */
#define TICK_MS 10

struct survey {
    const struct sightings *sightings;
    GTree *before;
    struct pid_list own;
    char *folder, *checkpoint; /* with no symbolic links */
    GHashTable *written_by_others;
};

static int64_t wall_time_ms(struct statx_timestamp time)
{
    return time.tv_sec * SECOND_MS + time.tv_nsec / 1000000;
}

static int64_t steady_time_ms(int64_t wall_time_ms)
{
    return wall_time_ms - wall_ms() + steady_ms();
}

static bool look_up(const char *path, struct statx *status)
{
    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, status) == 0;
}

static int64_t count_entries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    int64_t count = entries ? 0 : UNSET;
    while (entries && count <= FOLDER_ENTRIES_MAX && g_dir_read_name(entries))
        count++;
    return count;
}

static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return read(fd, start, sizeof start) == sizeof start && memcmp(start, magic, sizeof magic) == 0;
}

/* When the job's trouble began, as far as samples can tell. */
static int64_t failure_ms(const struct job *job)
{
    const struct report *report = &job->report;
    int64_t end_ms = report->outcome.end_ms == UNSET ? wall_ms() : report->outcome.end_ms;
    if (report->usage.cause_ms != UNSET)
        end_ms = min64(end_ms, report->usage.cause_ms);
    else if (report->outcome.exit_code == 0 && job->verdict.reason == REASON_OOM)
        end_ms = report->job.start_ms;
    return steady_time_ms(end_ms) - LAST_MOMENTS_MS;
}

static bool is_half_written(const struct job *job, const struct sightings *sightings,
                            const struct touched_file *file, const struct statx *status)
{
    /* No sample has seen it open, which proves something only if one came after its last write. */
    if (!file_has(file, FILE_IS_OURS))
        return steady_time_ms(wall_time_ms(status->stx_ctime)) >
               min64(sightings->sample_ms, failure_ms(job) + LAST_MOMENTS_MS) - TICK_MS;
    if (file->inode == UNSET)
        return false;
    bool was_open_at_stop = file->opened_ms <= sightings->stop_ms &&
                            file->closed_ms >= sightings->stop_ms - SIGNAL_LAG_MS;
    return file->closed_ms == UNSET || was_open_at_stop ||
           (file->closed_bytes == UNSET && file->closed_ms >= failure_ms(job));
}

static unsigned sharing_of(const struct survey *survey, const struct touched_file *file,
                           const struct statx *status)
{
    bool has_grown_since =
        file->closed_bytes != UNSET && file->closed_bytes != (int64_t)status->stx_size;
    /* A group with the owner's number is the owner's own. */
    bool is_open_to_others =
        status->stx_uid != getuid() || status->stx_mode & S_IWOTH ||
        (status->stx_mode & S_IWGRP && status->stx_gid != getuid() && !file_has(file, FILE_MADE));
    return (has_grown_since || g_hash_table_contains(survey->written_by_others, file->path)
                ? FILE_SHARED
                : 0U) |
           (is_open_to_others && !S_ISLNK(status->stx_mode) ? FILE_MAY_BE_SHARED : 0U);
}

static bool is_exempt(const struct job *job, const struct survey *survey, const char *path)
{
    return strcmp(path, job->files.outputs[0].path) == 0 ||
           strcmp(path, job->files.outputs[1].path) == 0 ||
           (survey->checkpoint && path_is_within(path, survey->checkpoint));
}

static void examine(const struct job *job, const struct survey *survey, struct touched_file *file)
{
    struct statx status;
    if (!survey->folder || !path_is_within(file->path, survey->folder))
        file->flags |= FILE_IS_OUTSIDE;
    bool is_anothers =
        !file_has(file, FILE_IS_OURS) && g_hash_table_lookup(survey->written_by_others, file->path);
    if (is_anothers || is_exempt(job, survey, file->path)) {
        file->flags |= FILE_IS_UNCHANGED;
        return;
    }
    if (!look_up(file->path, &status)) {
        /* A sample sees no removal, and no change of name. */
        bool was_only_sampled = file->found_bytes == UNSET && file->inode != UNSET;
        file->flags |= FILE_IS_MISSING | (was_only_sampled ? FILE_REMOVED | FILE_MADE : 0U);
        return;
    }
    int64_t inode = (int64_t)(status.stx_ino % FIELD_NUMBER_MAX);
    if (file->inode != UNSET && file->inode != inode)
        file->flags &= ~(unsigned)FILE_IS_OURS;
    if (file_has(file, FILE_REMOVED))
        file->flags = (file->flags & ~(unsigned)FILE_REMOVED) | FILE_REPLACED;
    /* Outside the working folder, a sample knows nothing of how it was before. */
    if (file->found_bytes == UNSET && file->inode != UNSET && !file_has(file, FILE_MADE))
        file->flags |= status.stx_mask & STATX_BTIME &&
                               wall_time_ms(status.stx_btime) >= job->report.job.start_ms - TICK_MS
                           ? FILE_MADE
                           : FILE_IS_UNPROVEN;
    file->flags &= S_ISDIR(status.stx_mode) ? ~0U : ~(unsigned)FILE_IS_FOLDER;
    file->flags |= sharing_of(survey, file, &status) |
                   (S_ISDIR(status.stx_mode) ? FILE_IS_FOLDER : 0) |
                   (is_half_written(job, survey->sightings, file, &status) ? FILE_HALF_WRITTEN : 0);
    file->inode = inode;
    file->bytes = S_ISDIR(status.stx_mode) ? count_entries(file->path) : (int64_t)status.stx_size;
    if (!file_has(file, FILE_MADE | FILE_REPLACED) && file->bytes == file->found_bytes &&
        status.stx_mtime.tv_sec * 1000000000 + status.stx_mtime.tv_nsec == file->found_written_ns)
        file->flags |= FILE_IS_UNCHANGED;
    if (!file_has(file, FILE_IS_OURS) && S_ISREG(status.stx_mode) && is_database(file->path))
        file->flags |= FILE_IS_DATABASE;
}

static GTree *take_survey(struct job *job, void *argument)
{
    struct survey *survey = argument;
    GTree *files = survey->sightings->files;
    survey->folder = realpath(job->files.folder, NULL);
    survey->checkpoint = job->files.checkpoint[0] ? realpath(job->files.checkpoint, NULL) : NULL;
    if (survey->before)
        folder_compare(job->files.folder, survey->before, files);
    yields_claim(job, files);
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    if (ordered->len > 0)
        survey->written_by_others = open_files_of_others(&survey->own);
    for (guint i = 0; i < ordered->len; i++)
        examine(job, survey, ordered->pdata[i]);
    return files;
}

GTree *survey_files(struct job *job, const struct sightings *sightings, int64_t timeout_ms)
{
    g_autoptr(GTree) before = list_file_read(sightings->before_fd);
    struct survey survey = {sightings, before, steps_list_processes(&job->steps)};
    AUTO_CLOSE int fd = list_file_make(job, timeout_ms, take_survey, &survey);
    pid_list_free(&survey.own);
    GTree *files = list_file_read(fd);
    if (files)
        neighbours_mark(job, sightings->kernel_saw, files);
    return files;
}
