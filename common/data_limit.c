#include "common/data_limit.h"

#include "common/units.h"

#include <errno.h>
#include <sys/resource.h>

bool data_limit_is_ours(uint64_t soft_bytes, uint64_t hard_bytes, int64_t cap_mb)
{
    return soft_bytes >= (uint64_t)(cap_mb * MIB) && soft_bytes < hard_bytes &&
           soft_bytes % MIB == 0;
}

bool data_limit_move(pid_t pid, int64_t cap_mb, int64_t limit_mb)
{
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_DATA, NULL, &limit) < 0)
        return errno != EPERM;
    if (!data_limit_is_ours(limit.rlim_cur, limit.rlim_max, cap_mb))
        return true;
    limit.rlim_cur = limit_mb == UNSET || (rlim_t)(limit_mb * MIB) > limit.rlim_max
                         ? limit.rlim_max
                         : (rlim_t)(limit_mb * MIB);
    return prlimit(pid, RLIMIT_DATA, &limit, NULL) == 0 || errno != EPERM;
}

static bool lift(pid_t pid, int resource, rlim_t cap_bytes)
{
    struct rlimit limit;
    struct rlimit own;
    if (prlimit(pid, (__rlimit_resource_t)resource, NULL, &limit) < 0 ||
        limit.rlim_max != cap_bytes || getrlimit(resource, &own) < 0)
        return true;
    /* A lower soft limit is the job's own choice. */
    limit =
        (struct rlimit){limit.rlim_cur == cap_bytes ? own.rlim_max : limit.rlim_cur, own.rlim_max};
    return prlimit(pid, (__rlimit_resource_t)resource, &limit, NULL) == 0 || errno == ESRCH;
}

bool hard_cap_lift(pid_t pid, int resource, int64_t cap_mb)
{
    rlim_t bytes = (rlim_t)(cap_mb * MIB);
    return lift(pid, resource, bytes) && lift(pid, MARK_RESOURCE, bytes);
}
