#include "agent/first_read.h"

#include "agent/caller.h"
#include "agent/listing.h"
#include "agent/lock.h"
#include "common/clock.h"
#include "common/isolate.h"
#include "common/job_state_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>

#define WATCHING_DEADLINE_MS (2 * SECOND_MS)
#define POLL_MS 250

struct watched_file {
    struct skipped_file file; /* log_bytes is above 0 while it may turn out to be a log */
    int64_t opened_ms;
    bool is_written;
};

struct watches {
    const char *path;
    int fd;
    bool is_whole;
    bool has_read;
    struct watched_file files[FIRST_READ_FILES_MAX + 1]; /* by the number of the watch, from 1 */
};

static void watch(const char *path, const struct stat *status, void *context)
{
    struct watches *watches = context;
    /* Before the watch, which would take this for the job's read. */
    bool is_text = S_ISREG(status->st_mode) && listing_ends_line(path, status->st_size);
    int number = inotify_add_watch(watches->fd, path, IN_OPEN | IN_ACCESS | IN_MODIFY);
    watches->is_whole &= number > 0 && number <= FIRST_READ_FILES_MAX;
    if (watches->is_whole && is_text)
        watches->files[number].file =
            (struct skipped_file){(int64_t)(status->st_ino % FIELD_NUMBER_MAX), status->st_size};
}

static bool watch_all(void *data, struct error *error)
{
    struct watches *watches = data;
    return listing_walk(watches->path, watch, watches, error);
}

static void take_events(struct watches *watches, int64_t job_id)
{
    /* An event on a file has no name after it. */
    struct inotify_event event;
    while (read(watches->fd, &event, sizeof event) == sizeof event) {
        watches->is_whole &= event.wd > 0 && event.wd <= FIRST_READ_FILES_MAX;
        if (!watches->is_whole)
            return;
        struct watched_file *watched = &watches->files[event.wd];
        watches->has_read |= (event.mask & IN_ACCESS) != 0;
        watched->is_written |= (event.mask & IN_MODIFY) != 0;
        if (event.mask & IN_OPEN && watched->opened_ms == 0)
            watched->opened_ms = steady_ms();
        if (event.mask & IN_MODIFY && watched->file.log_bytes > 0) {
            AUTO_CLOSE int fd = job_flag_open(job_id, JOB_FLAG_LOGS, O_WRONLY | O_CREAT | O_APPEND);
            watches->is_whole = write(fd, &watched->file, sizeof watched->file) > 0;
        }
        /* A file that is in use all the time is not to keep this process busy. */
        if (event.mask & IN_ACCESS || (watched->is_written && watches->has_read))
            inotify_rm_watch(watches->fd, event.wd);
        if (event.mask & ~(uint32_t)IN_OPEN)
            watched->file.log_bytes = 0;
    }
}

static bool has_more_to_learn(struct watches *watches, int64_t job_id)
{
    bool may_find_log = false;
    take_events(watches, job_id);
    for (const struct watched_file *watched = watches->files;
         watched < watches->files + ARRAY_LENGTH(watches->files); watched++) {
        /* A read through mmap() makes no event, so an open that wrote nothing counts as one. */
        watches->has_read |= watched->opened_ms > 0 && !watched->is_written &&
                             steady_ms() - watched->opened_ms >= POLL_MS;
        may_find_log |= watched->file.log_bytes > 0;
    }
    if (watches->has_read)
        lock_release(LOCK_OF_UNREAD, job_id);
    return watches->is_whole && (!watches->has_read || may_find_log);
}

/* The kernel allows each user 128 of these by default, and root's own are needed by the system. */
static int open_inotify_for(const struct owner *owner)
{
    if (seteuid((uid_t)owner->uid) < 0)
        return -1;
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return seteuid(0) == 0 ? fd : -1;
}

void first_read_await(struct job *job)
{
    static struct watches watches = {.is_whole = true};
    watches.path = job->call.checkpoint;
    watches.fd = open_inotify_for(&job->call.owner);
    struct isolation how = {"the file system", WATCHING_DEADLINE_MS, &job->call.owner, watches.fd};
    /* The lock stands for "unread so far", so it is gone too if this process is killed. */
    if (job->state_fd < 0 || watches.fd < 0 || !lock_try(LOCK_OF_UNREAD, job->call.job_id) ||
        !job_try(job, isolate(how, watch_all, &watches, sizeof watches, &job->error)))
        return;
    caller_release(&job->answer);
    while (has_more_to_learn(&watches, job->call.job_id) && !job_state_is_removed(job->state_fd))
        wait_for_fd(watches.fd, POLLIN, steady_ms() + POLL_MS);
}

void first_read_add_logs(int64_t job_id, struct listing_request *request)
{
    AUTO_CLOSE int fd = job_flag_open(job_id, JOB_FLAG_LOGS, O_RDONLY);
    while (request->skip_count < LISTING_SKIPS_MAX &&
           read(fd, &request->skips[request->skip_count], sizeof *request->skips) ==
               sizeof *request->skips)
        request->skip_count++;
}

bool first_read_is_missing(int64_t job_id)
{
    if (lock_holder(LOCK_OF_UNREAD, job_id))
        job_flag_raise(job_id, JOB_FLAG_UNREAD);
    return job_flag_is_raised(job_id, JOB_FLAG_UNREAD);
}
