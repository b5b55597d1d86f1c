#include "agent/retry_rate.h"

#include "common/clock.h"
#include "common/job_state_file.h"

#include <fcntl.h>
#include <sys/file.h>

int64_t retry_rate_delay_ms(int64_t per_minute, int64_t delay_ms)
{
    AUTO_CLOSE int fd = open(RUN_FOLDER "/next-retry", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int64_t slot_ms = 0;
    int64_t now_ms = steady_ms();
    if (per_minute <= 0 || fd < 0 || flock(fd, LOCK_EX) < 0 ||
        pread(fd, &slot_ms, sizeof slot_ms, 0) < 0)
        return delay_ms;
    slot_ms = max64(slot_ms, now_ms);
    int64_t next_ms = slot_ms + divide_up(MINUTE_MS, per_minute);
    return pwrite(fd, &next_ms, sizeof next_ms, 0) < 0 ? delay_ms : delay_ms + slot_ms - now_ms;
}
