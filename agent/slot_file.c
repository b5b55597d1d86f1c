#include "agent/slot_file.h"

#include "common/clock.h"
#include "common/units.h"

#include <fcntl.h>
#include <sys/file.h>

int64_t slot_file_book(const char *path, int64_t interval_ms)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int64_t slot_ms = 0;
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || pread(fd, &slot_ms, sizeof slot_ms, 0) < 0)
        return 0;
    int64_t now_ms = steady_ms();
    slot_ms = max64(slot_ms, now_ms);
    int64_t next_ms = slot_ms + interval_ms;
    return pwrite(fd, &next_ms, sizeof next_ms, 0) < 0 ? 0 : slot_ms - now_ms;
}
