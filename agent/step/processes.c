#include "agent/step/processes.h"

#include "agent/step/kernel_file.h"
#include "common/text.h"

#include <dirent.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#define FLAGS_FIELD 9
#define THREADS_FIELD 20
#define PENDING_SIGNALS_FIELD 31
/* The kernel's PF_SIGNALED, which no header of user space defines. */
#define KILLED_FLAG 0x400

void pid_list_add(struct pid_list *list, pid_t pid)
{
    if (list->count == PROCESSES_MAX)
        return;
    list->pids = g_renew(pid_t, list->pids, list->count + 1);
    list->pids[list->count++] = pid;
}

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->pids[i] == pid)
            return true;
    return false;
}

void pid_list_remove(struct pid_list *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->pids[i] == pid)
            list->pids[i] = list->pids[--list->count];
}

void pid_list_free(struct pid_list *list)
{
    g_free(list->pids);
    *list = (struct pid_list){0};
}

void processes_each_thread(pid_t pid, void (*visit)(const char *folder, void *context),
                           void *context)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    DIR *threads = opendir(folder);
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        if (entry->d_name[0] == '.')
            continue;
        snprintf(folder, sizeof folder, "/proc/%d/task/%.16s", pid, entry->d_name);
        visit(folder, context);
    }
    closedir(threads);
}

static void add_from_file(const char *folder, const char *name, struct pid_list *list)
{
    AUTO_FCLOSE FILE *stream = kernel_file_open(folder, name);
    for (int64_t pid; (pid = kernel_file_next_number(stream)) != UNSET;)
        if (pid > 1)
            pid_list_add(list, (pid_t)pid);
}

static void add_members(const char *folder, void *list)
{
    add_from_file(folder, "cgroup.procs", list);
}

static void add_children(const char *folder, void *list)
{
    add_from_file(folder, "children", list);
}

struct pid_list processes_list(const struct cgroup *cgroup, const struct pid_list *tasks)
{
    struct pid_list list = {0};
    if (cgroup->version) {
        cgroup_walk(cgroup, add_members, &list);
        /* Under cgroup v1, slurmstepd can be in the step's cgroup itself. */
        pid_list_remove(&list, cgroup->stepd_pid);
        return list;
    }
    for (size_t i = 0; i < tasks->count; i++)
        pid_list_add(&list, tasks->pids[i]);
    for (size_t i = 0; i < list.count; i++)
        processes_each_thread(list.pids[i], add_children, &list);
    return list;
}

/* UNSET if there is none, or one has gone. */
static int64_t sum_cpu_ns(const struct pid_list *processes)
{
    int64_t sum_ns = processes->count > 0 ? 0 : UNSET;
    for (size_t i = 0; i < processes->count; i++) {
        clockid_t clock;
        struct timespec used;
        if (clock_getcpuclockid(processes->pids[i], &clock) != 0 || clock_gettime(clock, &used) < 0)
            return UNSET;
        sum_ns += used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
    }
    return sum_ns;
}

bool process_watch_finds_sleep(struct process_watch *watch, const struct cgroup *cgroup,
                               const struct pid_list *tasks)
{
    /* Before the listing, so that a fork() just after it shows as CPU time at the next look. */
    int64_t cpu_ns = sum_cpu_ns(&watch->processes);
    bool is_still = cpu_ns != UNSET && cpu_ns == watch->cpu_ns;
    watch->cpu_ns = cpu_ns;
    if (is_still && watch->was_still)
        return true;
    watch->was_still = is_still;
    pid_list_free(&watch->processes);
    watch->processes = processes_list(cgroup, tasks);
    return false;
}

bool process_stat_read(const char *folder, struct process_stat *stat)
{
    struct kernel_file file;
    kernel_file_read(&file, folder, "stat");
    /* The name may hold spaces and brackets of its own. */
    const char *name = strchr(file.text, '(');
    char *rest = strrchr(file.text, ')');
    if (!name || !rest || strlen(rest) < 3)
        return false;
    *rest = '\0';
    TEXT_COPY(stat->name, name + 1);
    stat->state = rest[2];
    rest += 3;
    for (size_t field = 4; field < ARRAY_LENGTH(stat->fields); field++)
        stat->fields[field] = strtoll(rest, &rest, 10);
    return true;
}

/* A fatal signal shows as a pending SIGKILL until the process next runs, and then as the flag. */
bool process_is_dying(pid_t pid)
{
    struct process_stat stat;
    struct process_folder folder = process_folder(pid);
    return !process_stat_read(folder.path, &stat) || (stat.fields[FLAGS_FIELD] & KILLED_FLAG) ||
           (stat.fields[PENDING_SIGNALS_FIELD] & (1 << (SIGKILL - 1)));
}

bool process_is_slurms(pid_t pid)
{
    struct process_stat stat;
    return !process_stat_read(process_folder(pid).path, &stat) ||
           strcmp(stat.name, "slurmstepd") == 0 || text_starts_with(stat.name, "retryd-");
}

bool process_has_ended(pid_t pid)
{
    struct process_stat stat;
    return !process_stat_read(process_folder(pid).path, &stat) ||
           (stat.state == 'Z' && stat.fields[THREADS_FIELD] <= 1);
}

/* column is 0 for the soft limit, and 1 for the hard. */
static uint64_t find(const struct kernel_file *file, const char *name, int column)
{
    const char *text = strstr(file->text, name);
    if (!text)
        return UINT64_MAX;
    text += strlen(name);
    for (int i = 0; i < column; i++) {
        text += strspn(text, " ");
        text += strcspn(text, " ");
    }
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    return end == text ? UINT64_MAX : value;
}

bool process_limits_read(pid_t pid, struct process_limits *limits)
{
    struct kernel_file file;
    bool is_read = kernel_file_read(&file, process_folder(pid).path, "limits");
    *limits = (struct process_limits){
        find(&file, "Max file size", 0), find(&file, "Max data size", 0),
        find(&file, "Max data size", 1), find(&file, "Max stack size", 0),
        find(&file, "Max processes", 0), find(&file, "Max open files", 0),
    };
    return is_read;
}
