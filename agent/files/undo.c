#include "agent/files/undo.h"

#include "agent/files/list_file.h"
#include "agent/files/open_files.h"
#include "common/clock.h"
#include "common/kept_output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

/* The job's other steps may take a moment longer to end than its script. */
#define STRAGGLERS_MS (2 * SECOND_MS)
#define STRAGGLERS_POLL_MS 100
#define COPY_BYTES ((size_t)1 << 30)

static bool move(const struct job *job, const char *path, struct kept_output *kept)
{
    struct error is_left;
    return kept_output_move(path, job->id, attempt_number(&job->report.job), kept, &is_left);
}

/* On a local file system, the lease has any other open() wait until we close the file. */
static int open_alone(const struct touched_file *file, struct stat *status)
{
    int fd = open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    fcntl(fd, F_SETLEASE, F_WRLCK);
    if (fstat(fd, status) == 0 && status->st_size == file->bytes)
        return fd;
    cleanup_fd(&fd);
    return -1;
}

static bool move_appended(const struct job *job, const struct touched_file *file)
{
    struct stat status;
    struct kept_output kept;
    AUTO_CLOSE int fd = open_alone(file, &status);
    int lease = fcntl(fd, F_GETLEASE);
    if (fd < 0 || !move(job, file->path, &kept))
        return false;
    /* Whoever waits for the lease is about to write to the file that has just been moved. */
    return fcntl(fd, F_GETLEASE) == lease || link(kept.path, file->path) < 0 ||
           unlink(kept.path) < 0;
}

static bool cut_back(const struct job *job, const struct touched_file *file)
{
    struct stat status;
    struct kept_output kept;
    struct error is_left;
    AUTO_CLOSE int fd = open_alone(file, &status);
    if (fd < 0 ||
        !kept_output_name(file->path, job->id, attempt_number(&job->report.job), &kept, &is_left))
        return false;
    AUTO_CLOSE int rest =
        open(kept.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);
    off_t offset = file->found_bytes;
    while (rest >= 0 && sendfile(rest, fd, &offset, COPY_BYTES) > 0)
        continue;
    /* A file server may report a full disk only as the data is flushed. */
    if (offset != file->bytes || fsync(rest) < 0 || fstat(fd, &status) < 0 ||
        status.st_size != file->bytes || ftruncate(fd, file->found_bytes) < 0) {
        if (rest >= 0)
            unlink(kept.path);
        return false;
    }
    /* So that make does not take it for up to date. */
    const int64_t second_ns = 1000000000;
    futimens(fd, (struct timespec[]){
                     {0, UTIME_OMIT},
                     {file->found_written_ns / second_ns, file->found_written_ns % second_ns}});
    return true;
}

static bool has_writer(const char *path, GHashTable **written, int64_t until_ms)
{
    for (;; sleep_ms(STRAGGLERS_POLL_MS)) {
        if (!*written)
            *written = open_files_of_others(&(struct pid_list){0});
        if (!g_hash_table_contains(*written, path) || steady_ms() > until_ms)
            return g_hash_table_contains(*written, path);
        g_hash_table_unref(g_steal_pointer(written));
    }
}

static bool take_step(const struct job *job, const struct touched_file *file, GHashTable **written,
                      int64_t until_ms)
{
    struct stat status;
    struct kept_output kept;
    if (lstat(file->path, &status) < 0)
        return errno == ENOENT && file->fate != FATE_CUT;
    if ((int64_t)(status.st_ino % FIELD_NUMBER_MAX) != file->inode)
        return false;
    if (file->fate == FATE_REMOVE)
        return rmdir(file->path) == 0;
    if (file->fate == FATE_CUT)
        return status.st_size == file->found_bytes ||
               (!has_writer(file->path, written, until_ms) && cut_back(job, file));
    return file_has(file, FILE_APPENDED) && file_has(file, FILE_HAS_NEIGHBOUR)
               ? move_appended(job, file)
               : move(job, file->path, &kept);
}

static GTree *take_steps(struct job *job, void *files)
{
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    g_autoptr(GHashTable) written = NULL;
    int64_t until_ms = steady_ms() + STRAGGLERS_MS;
    signal(SIGIO, SIG_IGN);
    for (guint i = ordered->len; i-- > 0;) {
        struct touched_file *file = ordered->pdata[i];
        if (file->fate < FATE_MOVE || take_step(job, file, &written, until_ms))
            continue;
        file->fate = FATE_LEFT;
        for (struct touched_file *folder = file; (folder = touched_parent(files, folder));)
            folder->fate = folder->fate >= FATE_MOVE ? FATE_UNSURE : folder->fate;
    }
    return files;
}

void undo_files(struct job *job, int64_t timeout_ms, GTree *files)
{
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    bool has_step = false;
    for (guint i = 0; i < ordered->len; i++)
        has_step |= ((const struct touched_file *)ordered->pdata[i])->fate >= FATE_MOVE;
    AUTO_CLOSE int fd = has_step ? list_file_make(job, timeout_ms, take_steps, files) : -1;
    g_autoptr(GTree) outcomes = list_file_read(fd);
    for (guint i = 0; i < ordered->len; i++) {
        struct touched_file *file = ordered->pdata[i];
        if (file->fate >= FATE_MOVE)
            file->fate = outcomes ? touched_get(outcomes, file->path)->fate : FATE_LEFT;
    }
}
