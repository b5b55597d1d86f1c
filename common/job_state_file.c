#include "common/job_state_file.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define JOBS_FOLDER RUN_FOLDER "/jobs"
#define LOCK_WAIT_MS 200

static const char *const flag_suffixes[JOB_FLAG_COUNT] = {"stop", "jittered", "settled", "ended"};

struct path {
    char text[64];
};

static struct path path_of(int64_t job_id, const char *suffix)
{
    struct path path;
    snprintf(path.text, sizeof path.text, JOBS_FOLDER "/%" PRId64 ".%s", job_id, suffix);
    return path;
}

static void make_folders(void)
{
    /* The socket lives in RUN_FOLDER too, so the umask must not close it to users. */
    if (mkdir(RUN_FOLDER, 0755) == 0)
        chmod(RUN_FOLDER, 0755);
    mkdir(JOBS_FOLDER, 0700);
}

int job_state_open(int64_t job_id, struct error *error)
{
    make_folders();
    struct path path = path_of(job_id, "json");
    int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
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

bool job_state_begin(int fd, struct report *report, struct error *error)
{
    int64_t deadline_ms = steady_ms() + LOCK_WAIT_MS;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || steady_ms() > deadline_ms)
            return FAIL(error, "cannot lock the job's state file: %m");
        sleep_ms(1);
    }
    if (read_report(fd, report, error))
        return true;
    flock(fd, LOCK_UN);
    return false;
}

bool job_state_commit(int fd, struct report *report, struct error *error)
{
    report->revision++;
    json_auto_t *object = report_to_json(report);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    bool written = text && pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text);
    if (!written)
        error_set(error, "cannot write the job's state file in " JOBS_FOLDER ": %m");
    flock(fd, LOCK_UN);
    return written;
}

bool job_state_exists(int64_t job_id)
{
    return access(path_of(job_id, "json").text, F_OK) == 0;
}

void job_state_remove(int64_t job_id)
{
    unlink(path_of(job_id, "json").text);
    for (enum job_flag flag = 0; flag < JOB_FLAG_COUNT; flag++)
        job_flag_lower(job_id, flag);
}

bool job_flag_raise(int64_t job_id, enum job_flag flag)
{
    make_folders();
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
