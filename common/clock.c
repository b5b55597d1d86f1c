#include "common/clock.h"

#include <errno.h>
#include <poll.h>
#include <time.h>

static int64_t read_clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int64_t read_clock_ms(clockid_t clock)
{
    return read_clock_us(clock) / 1000;
}

int64_t steady_ms(void)
{
    return read_clock_ms(CLOCK_MONOTONIC);
}

int64_t steady_us(void)
{
    return read_clock_us(CLOCK_MONOTONIC);
}

int64_t uptime_ms(void)
{
    return read_clock_ms(CLOCK_BOOTTIME);
}

int64_t wall_ms(void)
{
    return read_clock_ms(CLOCK_REALTIME);
}

int64_t thread_cpu_ms(void)
{
    return read_clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_ms(int64_t duration_ms)
{
    struct timespec left = {duration_ms / 1000, duration_ms % 1000 * 1000000};
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

bool wait_for_fd(int fd, short events, int64_t deadline_ms)
{
    struct pollfd wanted = {.fd = fd, .events = events};
    for (int64_t left_ms; (left_ms = deadline_ms - steady_ms()) > 0;) {
        int ready = poll(&wanted, 1, (int)left_ms);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0;
    }
    errno = ETIMEDOUT;
    return false;
}
