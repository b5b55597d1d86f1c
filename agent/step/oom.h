/* The kernel's kills for memory in a step's cgroup, and whose limit they were for. */
#pragma once

#include "agent/step/cgroup.h"

#include <stdbool.h>
#include <stdint.h>

struct oom_count {
    int64_t kills;        /* UNSET without a cgroup */
    int64_t at_limit;     /* 1 if the job met a limit of its own, 0 if it did not, or UNSET */
    int64_t kills_before; /* in a cgroup that Slurm failed to remove after an earlier attempt */
};

/* Before the step runs. v1 tells of a limit only through a descriptor; this returns it, or -1. */
int oom_listen(const struct cgroup *cgroup, struct oom_count *count);

/* Cheap enough to call several times a second. The count never falls. */
void oom_update(const struct cgroup *cgroup, int listen_fd, struct oom_count *count);

/*
 * The report that the kernel logs as it kills at a cgroup's limit. Shared memory can come and go
 * between two samples, and is then on record nowhere else.
 */
struct oom_report {
    const char *job_folder; /* of the job's cgroup */
    bool is_within;         /* the last record was part of a report on that job */
    int64_t shared_kb;      /* the most that any such report has given */
};

/* Takes the next record of /dev/kmsg. Pure. */
void oom_report_add(struct oom_report *report, const char *record);

/* A descriptor of the kernel's log, at its end; or -1. */
int oom_report_listen(void);

/* Reads what was logged since oom_report_listen(). 0 if no report on the job is found in time. */
int64_t oom_report_shared_kb(int log_fd, const char *job_folder, int64_t deadline_ms);
