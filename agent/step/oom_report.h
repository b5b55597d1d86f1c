/*
 * The report that the kernel logs as it kills at a cgroup's limit. Shared memory can come and go
 * between two samples, and is then on record nowhere else.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
