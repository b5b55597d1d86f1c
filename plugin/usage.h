/* One reading of what a step is using, from its processes and its cgroup. */
#pragma once

#include "plugin/processes.h"

/* What this node cannot measure is UNSET. */
struct usage {
    /* Memory that cannot be dropped: private, shared and swapped. */
    int64_t need_kb;
    /* The most that any one process has had resident, and how much of that may be mapped files. */
    int64_t process_peak_kb;
    int64_t process_mapped_kb;
    /* The cgroup's high-water mark includes cache. */
    int64_t cgroup_peak_kb;
    int64_t cgroup_cache_kb;

    /* Since the step began. */
    int64_t io_bytes;
};

void usage_read(const struct cgroup *cgroup, const struct pid_list *tasks, struct usage *usage);

/* Cheap enough to call several times a second. UNSET without a cgroup. */
int64_t usage_oom_kills(const struct cgroup *cgroup);
