#include "daemon/agent/pace.h"

#include "common/clock.h"
#include "common/ledger.h"

#include <fcntl.h>
#include <sys/file.h>

int64_t pace_delay_ms(int64_t per_minute, int64_t delay_ms)
{
    AUTO_CLOSE int fd = open(RUN_FOLDER "/next-retry", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int64_t turn_ms = 0;
    int64_t now_ms = steady_ms();
    if (per_minute <= 0 || fd < 0 || flock(fd, LOCK_EX) < 0 ||
        pread(fd, &turn_ms, sizeof turn_ms, 0) < 0)
        return delay_ms;
    turn_ms = max64(turn_ms, now_ms);
    int64_t next_ms = turn_ms + divide_up(MINUTE_MS, per_minute);
    return pwrite(fd, &next_ms, sizeof next_ms, 0) < 0 ? delay_ms : delay_ms + turn_ms - now_ms;
}
