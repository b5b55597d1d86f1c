/* The kernel's kills for memory in a step's cgroup, and whose limit they were for. */
#pragma once

#include "agent/step/cgroup.h"

struct oom_count {
    int64_t kills;        /* UNSET without a cgroup */
    int64_t at_limit;     /* 1 if the job met a limit of its own, 0 if it did not, or UNSET */
    int64_t kills_before; /* in a cgroup that Slurm failed to remove after an earlier attempt */
};

/* Before the step runs. v1 tells of a limit only through a descriptor; this returns it, or -1. */
int oom_listen(const struct cgroup *cgroup, struct oom_count *count);

/* Cheap enough to call several times a second. The count never falls. */
void oom_update(const struct cgroup *cgroup, int listen_fd, struct oom_count *count);
