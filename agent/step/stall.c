#include "agent/step/stall.h"

/*
 * Below all of these rates, averaged over the limit, a job is idle. Reading gets a higher one, as
 * merely starting sleep or date reads several KiB.
 */
#define CPU_PERCENT 3
#define GPU_PERCENT 3
#define READ_BYTES_PER_MS 32
#define WRITTEN_BYTES_PER_MS 8

bool stall_update(struct idle_period *idle, int64_t limit_ms, const struct usage *last,
                  const struct usage *now)
{
    idle->cpu_ms += max64(0, now->cpu_ms - last->cpu_ms);
    idle->read_bytes += max64(0, now->read_bytes - last->read_bytes);
    idle->written_bytes += max64(0, now->written_bytes - last->written_bytes);
    bool has_progressed = idle->cpu_ms * 100 >= limit_ms * CPU_PERCENT ||
                          (now->gpu_busy_ms - idle->gpu_busy_ms) * 100 >= limit_ms * GPU_PERCENT ||
                          idle->read_bytes >= limit_ms * READ_BYTES_PER_MS ||
                          idle->written_bytes >= limit_ms * WRITTEN_BYTES_PER_MS;
    if (idle->since_ms <= 0 || has_progressed || now->is_paused || last->is_paused)
        *idle = (struct idle_period){.since_ms = now->time_ms, .gpu_busy_ms = now->gpu_busy_ms};
    return now->time_ms - idle->since_ms >= limit_ms;
}
