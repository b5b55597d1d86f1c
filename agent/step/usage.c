#include "agent/step/usage.h"

#include "agent/step/heap_flag.h"
#include "agent/step/kernel_file.h"
#include "common/clock.h"
#include "common/text.h"

#include <string.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_MAJOR_FAULTS = 12,
    STAT_CPU_FIRST = 14,
    STAT_CPU_LAST = 17,
    STAT_THREADS = 20
};

static int64_t amount(const struct kernel_file *file, const char *key)
{
    return max64(0, kernel_file_value(file, key));
}

static void add_io(const char *folder, int64_t sign, struct usage *usage)
{
    struct kernel_file io;
    kernel_file_read(&io, folder, "io");
    /* Mapped files move bytes without read() or write(). */
    usage->read_bytes += sign * max64(amount(&io, "rchar"), amount(&io, "read_bytes"));
    usage->written_bytes += sign * max64(amount(&io, "wchar"), amount(&io, "write_bytes"));
    usage->sent_bytes += sign * amount(&io, "wchar");
}

static void count_state(char state, struct usage *usage)
{
    usage->runnable += state == 'R';
    usage->blocked += state == 'D';
}

static void add_thread(const char *folder, void *usage)
{
    struct process_stat stat;
    if (process_stat_read(folder, &stat))
        count_state(stat.state, usage);
}

static void add_memory(const char *folder, bool is_the_jobs, struct usage *usage)
{
    struct kernel_file status;
    kernel_file_read(&status, folder, "status");
    usage->shared_kb += amount(&status, "RssShmem");
    usage->mapped_kb += amount(&status, "RssFile");
    usage->need_kb +=
        amount(&status, "RssAnon") + amount(&status, "RssShmem") + amount(&status, "VmSwap");
    usage->process_peak_kb = max64(usage->process_peak_kb, amount(&status, "VmHWM"));
    usage->process_mapped_kb = max64(usage->process_mapped_kb, amount(&status, "RssFile"));
    if (!is_the_jobs)
        return;
    usage->process_data_kb = max64(usage->process_data_kb, amount(&status, "VmData"));
    usage->process_address_kb = max64(usage->process_address_kb, amount(&status, "VmPeak"));
}

/* Returns the process's state, or 0 if it is gone. */
static char add_process(pid_t pid, pid_t known_runtime, struct usage *usage)
{
    struct process_folder folder = process_folder(pid);
    struct process_stat stat;
    if (!process_stat_read(folder.path, &stat))
        return 0;
    int64_t ticks = 0;
    for (int field = STAT_CPU_FIRST; field <= STAT_CPU_LAST; field++)
        ticks += stat.fields[field];
    usage->cpu_ms += ticks * SECOND_MS / sysconf(_SC_CLK_TCK);
    usage->major_faults += stat.fields[STAT_MAJOR_FAULTS] + stat.fields[STAT_MAJOR_FAULTS + 1];
    if (stat.fields[STAT_THREADS] > 1)
        processes_each_thread(pid, add_thread, usage);
    else
        count_state(stat.state, usage);
    /* Until it has run its program, a task is a copy of slurmstepd. */
    bool is_waiting = strcmp(stat.name, JITTER_PROCESS_NAME) == 0;
    add_memory(folder.path, !is_waiting && strcmp(stat.name, "slurmstepd") != 0, usage);
    add_io(folder.path, 1, usage);
    if (pid > known_runtime && (!usage->runtime_pid || pid < usage->runtime_pid) &&
        heap_flag_is_taken_by(stat.name)) {
        usage->runtime_pid = pid;
        TEXT_COPY(usage->runtime_name, stat.name);
    }
    usage->is_paused |= is_waiting;
    return stat.state;
}

static void subtract_thread_io(const char *folder, void *usage)
{
    add_io(folder, -1, usage);
}

/*
 * The kernel adds what a process used to the parent that reaps it, so it ends up with slurmstepd.
 */
static void add_ended_tasks(pid_t reaper, struct usage *usage)
{
    struct process_folder folder = process_folder(reaper);
    struct process_stat stat;
    if (!process_stat_read(folder.path, &stat))
        return;
    usage->major_faults = stat.fields[STAT_MAJOR_FAULTS + 1];
    usage->cpu_ms = (stat.fields[STAT_CPU_LAST - 1] + stat.fields[STAT_CPU_LAST]) * SECOND_MS /
                    sysconf(_SC_CLK_TCK);
    add_io(folder.path, 1, usage);
    processes_each_thread(reaper, subtract_thread_io, usage);
}

static void read_cgroup_memory(const struct cgroup *cgroup, struct usage *usage)
{
    bool v2 = cgroup->version == 2;
    struct kernel_file stat;
    if (!kernel_file_read(&stat, cgroup->step, "memory.stat"))
        return;
    int64_t shared = amount(&stat, v2 ? "shmem" : "total_shmem");
    int64_t resident = amount(&stat, v2 ? "anon" : "total_rss") + shared;
    /* A page that is on its way to swap, or has come back, is in both places. */
    int64_t swapped =
        v2 ? kernel_file_number(cgroup->step, "memory.swap.current") - amount(&stat, "swapcached")
           : amount(&stat, "total_swap");
    int64_t used =
        kernel_file_number(cgroup->step, v2 ? "memory.current" : "memory.usage_in_bytes");
    int64_t peak =
        kernel_file_number(cgroup->step, v2 ? "memory.peak" : "memory.max_usage_in_bytes");
    /* "anon" leaves out a page that is being written to swap, and these lists do not. */
    int64_t listed = v2 ? amount(&stat, "active_anon") + amount(&stat, "inactive_anon") : 0;
    usage->need_kb = (max64(resident, swapped > 0 ? listed : 0) + max64(0, swapped)) / KIB;
    usage->shared_kb = shared / KIB;
    usage->cgroup_cache_kb = max64(0, used - resident) / KIB;
    usage->cgroup_peak_kb = peak == UNSET ? UNSET : peak / KIB;
}

/* Unlike a sum over processes, these take in the ones that came and went as orphans. */
static void read_cgroup_times(const struct cgroup *cgroup, struct usage *usage)
{
    struct kernel_file file;
    if (kernel_file_read(&file, cgroup->step, "cpu.stat"))
        usage->cpu_ms = amount(&file, "usage_usec") / 1000;
    kernel_file_read(&file, cgroup->step, "memory.pressure");
    const char *some = strstr(file.text, "total=");
    if (some)
        usage->memory_stall_ms = strtoll(some + strlen("total="), NULL, 10) / 1000;
}

void usage_read(const struct cgroup *cgroup, const struct pid_list *tasks, pid_t reaper,
                pid_t known_runtime, struct usage *usage)
{
    *usage = (struct usage){
        .time_ms = steady_ms(),
        .cgroup_peak_kb = UNSET,
        .cgroup_cache_kb = UNSET,
        .heap_limit_mb = UNSET,
        .memory_stall_ms = UNSET,
    };
    if (reaper)
        add_ended_tasks(reaper, usage);
    AUTO_PID_LIST struct pid_list processes = processes_list(cgroup, tasks);
    size_t living = 0;
    size_t stopped = 0;
    for (size_t i = 0; i < processes.count; i++) {
        char state = add_process(processes.pids[i], known_runtime, usage);
        living += state && state != 'Z';
        stopped += state == 'T';
    }
    /* Slurm suspends a job with SIGSTOP, or with the freezer. */
    usage->is_paused |= (living > 0 && stopped == living) || cgroup_is_frozen(cgroup);
    if (cgroup->version)
        read_cgroup_memory(cgroup, usage);
    if (cgroup->version == 2)
        read_cgroup_times(cgroup, usage);
}
