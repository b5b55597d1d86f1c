#include "plugin/task/rlimit.h"

#include "common/data_limit.h"
#include "plugin/variables.h"

#include <malloc.h>
#include <sys/resource.h>

#define HEAP_RESERVE_BYTES (8 * MIB)

static const struct {
    int resource;
    const char *propagated_in;
} limits[] = {
    [GUARD_ULIMIT] = {RLIMIT_DATA, "SLURM_RLIMIT_DATA"},
    [GUARD_VMEM] = {RLIMIT_AS, "SLURM_RLIMIT_AS"},
};

/* The soft limit that Slurm will set for the task, or 0. */
static uint64_t propagated_bytes(spank_t spank, enum guard_mode mode)
{
    char value[32] = "";
    spank_getenv(spank, limits[mode].propagated_in, value, sizeof value);
    /* A leading U marks a limit that the user named in --propagate. */
    return strtoull(value + (value[0] == 'U'), NULL, 10);
}

/* This copy of slurmstepd may be over the cap already, and it aborts if malloc fails. */
static void reserve_heap(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 4 * HEAP_RESERVE_BYTES);
    void *volatile reserve = malloc(HEAP_RESERVE_BYTES);
    free(reserve);
}

bool rlimit_apply(spank_t spank, enum guard_mode mode, int64_t limit_mb, bool is_soft,
                  struct error *error)
{
    rlim_t bytes = (rlim_t)(limit_mb * MIB);
    /* Slurm restores soft limits from there, after this callback. */
    if (propagated_bytes(spank, mode) > bytes)
        spank_unsetenv(spank, limits[mode].propagated_in);
    reserve_heap();

    struct rlimit limit;
    if (getrlimit(limits[mode].resource, &limit) < 0)
        return FAIL(error, "getrlimit: %m");
    limit.rlim_max = limit.rlim_max < bytes || is_soft ? limit.rlim_max : bytes;
    limit.rlim_cur = limit.rlim_cur < bytes ? limit.rlim_cur : bytes;
    if (setrlimit(limits[mode].resource, &limit) < 0)
        return FAIL(error, "setrlimit: %m");
    setrlimit(MARK_RESOURCE, &(struct rlimit){bytes, bytes});
    return true;
}

int64_t rlimit_own_cap_bytes(void)
{
    struct rlimit mark;
    if (getrlimit(MARK_RESOURCE, &mark) < 0 || mark.rlim_max > (rlim_t)(MAX_SIZE_MB * MIB) ||
        mark.rlim_max % MIB != 0)
        return UNSET;
    return (int64_t)mark.rlim_max;
}

void rlimit_drop_parent_cap(spank_t spank)
{
    int64_t cap_bytes = job_env_number(spank, NOTE_PARENT_CAP);
    spank_unsetenv(spank, NOTE_PARENT_CAP);
    for (enum guard_mode mode = GUARD_ULIMIT; mode <= GUARD_VMEM && cap_bytes > 0; mode++) {
        uint64_t bytes = propagated_bytes(spank, mode);
        /* Under auto, the client's data limit may have been raised above its cap. */
        if (bytes == (uint64_t)cap_bytes ||
            (mode == GUARD_ULIMIT && data_limit_is_ours(bytes, RLIM_INFINITY, cap_bytes / MIB)))
            spank_unsetenv(spank, limits[mode].propagated_in);
    }
}
