#include "agent/slot_file.h"

#include "common/clock.h"
#include "common/units.h"

#include <fcntl.h>
#include <sys/file.h>

struct booking {
    int64_t next_ms;
    int64_t job_id;
    int64_t family_id;
};

struct slot slot_file_book(const char *path, int64_t interval_ms, const struct job_identity *job)
{
    const struct slot at_once = {0, UNSET};
    struct booking last = {0, UNSET, UNSET};
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || pread(fd, &last, sizeof last, 0) < 0)
        return at_once;
    int64_t now_ms = steady_ms();
    int64_t slot_ms = max64(last.next_ms, now_ms);
    struct booking own = {slot_ms + interval_ms, job->job_id, array_or_job_id(job)};
    struct slot slot = {slot_ms - now_ms, last.family_id == own.family_id ? UNSET : last.job_id};
    return pwrite(fd, &own, sizeof own, 0) < 0 ? at_once : slot;
}
