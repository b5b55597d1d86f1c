#include "plugin/usage.h"

#include "plugin/kernel_file.h"

#include <sys/resource.h>

static int64_t amount(const struct kernel_file *file, const char *key)
{
    return max64(0, kernel_file_value(file, key));
}

static int64_t read_io_bytes(const char *folder)
{
    struct kernel_file io;
    kernel_file_read(&io, folder, "io");
    /* Mapped files move bytes without read() or write(). */
    return max64(amount(&io, "rchar"), amount(&io, "read_bytes")) +
           max64(amount(&io, "wchar"), amount(&io, "write_bytes"));
}

static void add_process(pid_t pid, struct usage *usage)
{
    char folder[32];
    struct kernel_file status;
    snprintf(folder, sizeof folder, "/proc/%d", pid);
    if (!kernel_file_read(&status, folder, "status"))
        return;
    usage->need_kb +=
        amount(&status, "RssAnon") + amount(&status, "RssShmem") + amount(&status, "VmSwap");
    usage->process_peak_kb = max64(usage->process_peak_kb, amount(&status, "VmHWM"));
    usage->process_mapped_kb = max64(usage->process_mapped_kb, amount(&status, "RssFile"));
    usage->io_bytes += read_io_bytes(folder);
}

static void subtract_thread_io(const char *folder, void *io_bytes)
{
    *(int64_t *)io_bytes -= read_io_bytes(folder);
}

/* The kernel adds what a process used to the parent that reaps it, so it ends up with us. */
static void add_ended_tasks(struct usage *usage)
{
    struct rusage ended;
    if (getrusage(RUSAGE_CHILDREN, &ended) < 0 || ended.ru_maxrss == 0)
        return;
    usage->process_peak_kb = max64(usage->process_peak_kb, ended.ru_maxrss);
    int64_t io_bytes = read_io_bytes("/proc/self");
    processes_each_thread(getpid(), subtract_thread_io, &io_bytes);
    usage->io_bytes += max64(0, io_bytes);
}

static void read_cgroup(const struct cgroup *cgroup, struct usage *usage)
{
    bool v2 = cgroup->version == 2;
    struct kernel_file stat;
    if (!kernel_file_read(&stat, cgroup->step, "memory.stat"))
        return;
    int64_t resident =
        amount(&stat, v2 ? "anon" : "total_rss") + amount(&stat, v2 ? "shmem" : "total_shmem");
    int64_t swapped =
        v2 ? kernel_file_number(cgroup->step, "memory.swap.current") : amount(&stat, "total_swap");
    int64_t used =
        kernel_file_number(cgroup->step, v2 ? "memory.current" : "memory.usage_in_bytes");
    int64_t peak =
        kernel_file_number(cgroup->step, v2 ? "memory.peak" : "memory.max_usage_in_bytes");
    usage->need_kb = (resident + max64(0, swapped)) / KIB;
    usage->cgroup_cache_kb = max64(0, used - resident) / KIB;
    usage->cgroup_peak_kb = peak == UNSET ? UNSET : peak / KIB;
}

void usage_read(const struct cgroup *cgroup, const struct pid_list *tasks, struct usage *usage)
{
    *usage = (struct usage){.cgroup_peak_kb = UNSET, .cgroup_cache_kb = UNSET};
    add_ended_tasks(usage);
    AUTO_PID_LIST struct pid_list processes = processes_list(cgroup, tasks);
    for (size_t i = 0; i < processes.count; i++)
        add_process(processes.pids[i], usage);
    if (cgroup->version)
        read_cgroup(cgroup, usage);
}

static void add_v1_kills(const char *folder, void *kills)
{
    struct kernel_file control;
    kernel_file_read(&control, folder, "memory.oom_control");
    *(int64_t *)kills += amount(&control, "oom_kill");
}

int64_t usage_oom_kills(const struct cgroup *cgroup)
{
    if (cgroup->version == 2) {
        struct kernel_file events;
        kernel_file_read(&events, cgroup->step, "memory.events");
        return kernel_file_value(&events, "oom_kill");
    }
    /* v1 counts a kill only in the victim's own cgroup. */
    int64_t kills = cgroup->version ? 0 : UNSET;
    if (cgroup->version)
        cgroup_walk(cgroup, add_v1_kills, &kills);
    return kills;
}
