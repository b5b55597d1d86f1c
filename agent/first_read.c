#include "agent/first_read.h"

#include "common/clock.h"
#include "common/isolate.h"

#include <glib.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#define WATCHING_DEADLINE_MS (2 * SECOND_MS)

struct watched_file {
    struct skipped_file file; /* log_bytes is above 0 while it may turn out to be a log */
    int64_t opened_ms;
    bool is_written;
    bool is_log;
};

struct first_read {
    const char *path;
    int fd;
    bool is_whole;
    bool has_read;
    struct watched_file files[FIRST_READ_FILES_MAX + 1]; /* by the number of the watch, from 1 */
};

static void watch(const char *path, const struct stat *status, void *context)
{
    struct first_read *reads = context;
    /* Read it before inotify_add_watch(), or our own read would count as the job's. */
    bool is_text = S_ISREG(status->st_mode) && listing_ends_line(path, status->st_size);
    int number = inotify_add_watch(reads->fd, path, IN_OPEN | IN_ACCESS | IN_MODIFY);
    reads->is_whole &= number > 0 && number <= FIRST_READ_FILES_MAX;
    if (reads->is_whole && is_text)
        reads->files[number].file =
            (struct skipped_file){(int64_t)(status->st_ino % FIELD_NUMBER_MAX), status->st_size};
}

static bool watch_all(void *data, struct error *error)
{
    struct first_read *reads = data;
    return listing_walk(reads->path, watch, reads, error);
}

static void take_events(struct first_read *reads)
{
    /* An event on a file has no name after it. */
    struct inotify_event event;
    while (read(reads->fd, &event, sizeof event) == sizeof event) {
        reads->is_whole &= event.wd > 0 && event.wd <= FIRST_READ_FILES_MAX;
        if (!reads->is_whole)
            return;
        struct watched_file *watched = &reads->files[event.wd];
        reads->has_read |= (event.mask & IN_ACCESS) != 0;
        watched->is_written |= (event.mask & IN_MODIFY) != 0;
        if (event.mask & IN_OPEN && watched->opened_ms == 0)
            watched->opened_ms = steady_ms();
        watched->is_log |= event.mask & IN_MODIFY && watched->file.log_bytes > 0;
        /*
         * Stop watching a file once it has told us enough, or each of the job's reads would wake
         * us.
         */
        if (event.mask & IN_ACCESS || (watched->is_written && reads->has_read))
            inotify_rm_watch(reads->fd, event.wd);
        if (event.mask & ~(uint32_t)IN_OPEN && !watched->is_log)
            watched->file.log_bytes = 0;
    }
}

bool first_read_follow(struct first_read *reads)
{
    bool may_find_log = false;
    if (!reads || reads->fd < 0)
        return false;
    take_events(reads);
    for (const struct watched_file *watched = reads->files;
         watched < reads->files + ARRAY_LENGTH(reads->files); watched++) {
        /* A read through mmap() makes no event, so an open that wrote nothing counts as one. */
        reads->has_read |= watched->opened_ms > 0 && !watched->is_written &&
                           steady_ms() - watched->opened_ms >= FIRST_READ_POLL_MS;
        may_find_log |= watched->file.log_bytes > 0 && !watched->is_log;
    }
    if (reads->is_whole && (!reads->has_read || may_find_log))
        return true;
    close(reads->fd);
    reads->fd = -1;
    return false;
}

/*
 * Open it as the owner: fs.inotify.max_user_instances is 128 by default, and the system needs
 * root's.
 */
static int open_inotify_for(const struct owner *owner)
{
    if (seteuid((uid_t)owner->uid) < 0)
        return -1;
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return seteuid(0) == 0 ? fd : -1;
}

struct first_read *first_read_begin(const struct job_files *files, struct error *error)
{
    struct first_read *reads = g_new0(struct first_read, 1);
    reads->path = files->checkpoint;
    reads->fd = open_inotify_for(&files->owner);
    reads->is_whole = true;
    struct isolation how = {"the file system", WATCHING_DEADLINE_MS, &files->owner, reads->fd};
    if ((reads->fd >= 0 || FAIL(error, "cannot watch its checkpoint: %m")) &&
        isolate(how, watch_all, reads, sizeof *reads, error))
        return reads;
    cleanup_fd(&reads->fd);
    g_free(reads);
    return NULL;
}

bool first_read_end(struct first_read *reads, struct listing_request *request)
{
    if (!reads)
        return false;
    if (first_read_follow(reads))
        close(reads->fd);
    reads->fd = -1;
    for (size_t i = 0; i < ARRAY_LENGTH(reads->files) && request->skip_count < LISTING_SKIPS_MAX;
         i++)
        if (reads->files[i].is_log)
            request->skips[request->skip_count++] = reads->files[i].file;
    return reads->is_whole && !reads->has_read;
}
