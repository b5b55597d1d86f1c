#include "agent/step/oom_report.h"

#include "common/clock.h"
#include "common/kernel_log.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

/* The limit that was met may be the job's own, or that of one of its steps or tasks. */
static bool is_in_job(const char *path, const char *job_folder)
{
    const char *name = strrchr(job_folder, '/');
    const char *found = name ? strstr(path, name) : NULL;
    return found && (found[strlen(name)] == ':' || found[strlen(name)] == '/');
}

/*
 * A copy of memory.stat follows the heading, in one record or in a record for each line. The line
 * that covers the cgroup's children is shmem, or total_shmem where there is one.
 */
void oom_report_add(struct oom_report *report, const char *record)
{
    static const char key[] = "shmem ";
    const char *text = strchrnul(record, ';');
    if (text_starts_with(text, ";Memory cgroup stats for "))
        report->is_within = is_in_job(text, report->job_folder);
    else if (text_starts_with(text, ";Tasks state") || text_starts_with(text, ";oom-kill:"))
        report->is_within = false;
    for (text = strstr(text, key); text && report->is_within; text = strstr(text + 1, key))
        report->shared_kb = max64(report->shared_kb, strtoll(text + strlen(key), NULL, 10) / KIB);
}

int oom_report_listen(void)
{
    int fd = kernel_log_open();
    if (fd >= 0)
        lseek(fd, 0, SEEK_END);
    return fd;
}

int64_t oom_report_shared_kb(int log_fd, const char *job_folder, int64_t deadline_ms)
{
    struct oom_report report = {.job_folder = job_folder};
    struct kernel_log_record record;
    while (steady_ms() < deadline_ms && kernel_log_next(log_fd, &record)) {
        /* After a gap in the log, the next record may be of another job's report. */
        if (!record.text[0])
            report.is_within = false;
        oom_report_add(&report, record.text);
    }
    return report.shared_kb;
}
