#include "common/job_state_file.h"

#include "common/clock.h"
#include "common/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define JOBS_FOLDER RUN_FOLDER "/jobs"
#define SKIP_AFTER_MS 200

static const char *const flag_suffixes[JOB_FLAG_COUNT] = {"stop",        "jittered",    "settled",
                                                          "ended",       "step-failed", "unread",
                                                          "unwitnessed", "warned",      "logs"};

struct path {
    char text[64];
};

static struct path path_of(int64_t job_id, const char *suffix)
{
    struct path path;
    snprintf(path.text, sizeof path.text, JOBS_FOLDER "/%" PRId64 ".%s", job_id, suffix);
    return path;
}

int job_state_open(int64_t job_id)
{
    return open(path_of(job_id, "json").text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
}

int job_state_create(int64_t job_id, struct error *error)
{
    struct path path = path_of(job_id, "json");
    int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    int fd = open(path.text, flags, 0600);
    if (fd < 0 && errno == ENOENT) {
        make_run_folder(JOBS_FOLDER);
        fd = open(path.text, flags, 0600);
    }
    if (fd < 0)
        error_set(error, "cannot open %s: %m", path.text);
    return fd;
}

static bool read_report(int fd, struct report *report, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return FAIL(error, "cannot read the job's state file: %m");
    report_init(report);
    if (status.st_size == 0)
        return true;
    AUTO_FREE char *text = malloc((size_t)status.st_size);
    if (!text || pread(fd, text, (size_t)status.st_size, 0) != status.st_size)
        return FAIL(error, "cannot read the job's state file: %m");
    /* A shorter report leaves the end of the one before behind it. */
    json_auto_t *object = json_loadb(text, (size_t)status.st_size, JSON_DISABLE_EOF_CHECK, NULL);
    return report_from_json(object, report, error);
}

static void unlock(int fd)
{
    flock(fd, LOCK_UN);
}

bool job_state_begin(int fd, enum when_locked when_locked, struct report *report,
                     struct error *error)
{
    int64_t deadline_ms =
        steady_ms() + (when_locked == LOCKED_SKIP ? SKIP_AFTER_MS : JOB_STATE_INSIST_MS);
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        bool is_late = steady_ms() > deadline_ms;
        if (errno != EWOULDBLOCK || (is_late && when_locked == LOCKED_SKIP))
            return FAIL(error, "cannot lock the job's state file: %m");
        if (is_late)
            break;
        sleep_ms(1);
    }
    if (read_report(fd, report, error))
        return true;
    unlock(fd);
    return false;
}

bool job_state_read(int fd, enum when_locked when_locked, struct report *report,
                    struct error *error)
{
    if (!job_state_begin(fd, when_locked, report, error))
        return false;
    unlock(fd);
    return true;
}

bool job_state_commit(int fd, struct report *report, struct error *error)
{
    report->revision++;
    json_auto_t *object = report_to_json(report);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    bool written = text && pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text);
    if (!written)
        error_set(error, "cannot write the job's state file in " JOBS_FOLDER ": %m");
    unlock(fd);
    return written;
}

json_t *job_state_list(void)
{
    glob_t files = {0};
    json_t *ids = json_array();
    glob(JOBS_FOLDER "/*.json", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        json_array_append_new(ids, json_integer(strtoll(basename(files.gl_pathv[i]), NULL, 10)));
    globfree(&files);
    return ids;
}

bool job_state_is_removed(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 || status.st_nlink == 0;
}

void job_state_remove(int64_t job_id)
{
    unlink(path_of(job_id, "json").text);
    for (enum job_flag flag = 0; flag < JOB_FLAG_COUNT; flag++)
        job_flag_lower(job_id, flag);
}

bool job_flag_raise(int64_t job_id, enum job_flag flag)
{
    make_run_folder(JOBS_FOLDER);
    return mknod(path_of(job_id, flag_suffixes[flag]).text, S_IFREG | 0600, 0) == 0 ||
           errno != EEXIST;
}

void job_flag_lower(int64_t job_id, enum job_flag flag)
{
    unlink(path_of(job_id, flag_suffixes[flag]).text);
}

bool job_flag_is_raised(int64_t job_id, enum job_flag flag)
{
    return access(path_of(job_id, flag_suffixes[flag]).text, F_OK) == 0;
}

int job_flag_open(int64_t job_id, enum job_flag flag, int flags)
{
    return open(path_of(job_id, flag_suffixes[flag]).text, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}
