#include "agent/step/oom.h"

#include "agent/step/kernel_file.h"
#include "common/clock.h"
#include "common/kernel_log.h"
#include "common/text.h"
#include "common/units.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

static int64_t counter(const char *folder, const char *name, const char *key)
{
    struct kernel_file file;
    kernel_file_read(&file, folder, name);
    return kernel_file_value(&file, key);
}

static void add_v1_kills(const char *folder, void *kills)
{
    *(int64_t *)kills += max64(0, counter(folder, "memory.oom_control", "oom_kill"));
}

static int64_t read_kills(const struct cgroup *cgroup)
{
    if (cgroup->version == 2)
        return counter(cgroup->step, "memory.events", "oom_kill");
    /* v1 counts a kill only in the victim's own cgroup. */
    int64_t kills = 0;
    cgroup_walk(cgroup, add_v1_kills, &kills);
    return kills;
}

static int64_t read_at_limit(const struct cgroup *cgroup, int listen_fd)
{
    if (cgroup->version == 2)
        return min64(1, counter(cgroup->job, "memory.events", "oom"));
    return listen_fd < 0 ? UNSET : poll(&(struct pollfd){listen_fd, POLLIN, 0}, 1, 0) > 0;
}

int oom_listen(const struct cgroup *cgroup, struct oom_count *count)
{
    count->kills_before = cgroup->version ? max64(0, read_kills(cgroup)) : 0;
    if (cgroup->version != 1)
        return -1;
    /* The task's cgroup hears of the step's and the job's limits too, but not of the node's. */
    AUTO_FCLOSE FILE *control = kernel_file_open(cgroup->task, "memory.oom_control");
    int fd = control ? eventfd(0, EFD_CLOEXEC) : -1;
    if (fd < 0 ||
        kernel_file_write(cgroup->task, "cgroup.event_control", "%d %d", fd, fileno(control)))
        return fd;
    close(fd);
    return -1;
}

void oom_update(const struct cgroup *cgroup, int listen_fd, struct oom_count *count)
{
    int64_t kills =
        cgroup->version ? max64(UNSET, read_kills(cgroup) - count->kills_before) : UNSET;
    if (kills > max64(0, count->kills))
        count->at_limit = read_at_limit(cgroup, listen_fd);
    count->kills = max64(count->kills, kills);
}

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
