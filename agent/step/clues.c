#include "agent/step/clues.h"

#include "agent/step/kernel_file.h"
#include "agent/step/processes.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* To bound the cost, only the youngest processes and their first descriptors are looked at. */
#define PROCESSES_LOOKED_AT 32
#define FILES_LOOKED_AT 12

static void lower(int64_t *least, int64_t value)
{
    if (value != UNSET && (*least == UNSET || value < *least))
        *least = value;
}

static int64_t in_units(uint64_t limit, uint64_t unit)
{
    return limit > FIELD_NUMBER_MAX ? UNSET : (int64_t)(limit / unit);
}

/* The latest comes first. */
static void put_first(char logs[USAGE_LOGS][LOG_PATH_SIZE], const char *path)
{
    size_t place = 0;
    while (place + 1 < USAGE_LOGS && strcmp(logs[place], path) != 0)
        place++;
    memmove(logs[1], logs[0], place * LOG_PATH_SIZE);
    TEXT_COPY(logs[0], path);
}

static bool is_named_as_log(const char *path)
{
    static const char *const endings[] = {".log", ".err", ".out", ".stderr", ".stdout"};
    const char *ending = strrchr(path, '.');
    return ending && TEXT_FIND(ending, endings) >= 0;
}

/* Only a write-only file counts: a database is O_RDWR and a log is O_APPEND, and both stay open. */
static bool is_being_saved(pid_t pid, int fd, const char *path, const char *checkpoint)
{
    char name[24];
    struct kernel_file info;
    char part[JOB_PATH_SIZE + 2] = "";
    char whole[LOG_PATH_SIZE + 1] = "";
    if (!checkpoint[0])
        return false;
    /* Match the path's last part only, as /proc shows it with symbolic links resolved. */
    TEXT_APPEND(part, "/%s/", checkpoint);
    TEXT_APPEND(whole, "%s/", path);
    if (!strstr(whole, part))
        return false;
    snprintf(name, sizeof name, "fdinfo/%d", fd);
    kernel_file_read(&info, process_folder(pid).path, name);
    const char *flags = strstr(info.text, "flags:");
    return flags &&
           (strtol(flags + strlen("flags:"), NULL, 8) & (O_ACCMODE | O_APPEND)) == O_WRONLY;
}

/* False if the process had lost its files by the end of the look, as one that exits does. */
static bool find_logs(pid_t pid, const struct job_files *files, const char *checkpoint,
                      struct job_usage *usage, char being_saved[LOG_PATH_SIZE])
{
    bool is_open = false;
    for (int fd = FILES_LOOKED_AT; fd >= STDOUT_FILENO; fd--) {
        char link[48];
        char path[LOG_PATH_SIZE] = "";
        struct stat status;
        snprintf(link, sizeof link, "/proc/%d/fd/%d", pid, fd);
        is_open = readlink(link, path, sizeof path - 1) > 0;
        if (path[0] != '/')
            continue;
        if (!is_named_as_log(path) && is_being_saved(pid, fd, path, checkpoint))
            text_copy(being_saved, LOG_PATH_SIZE, path);
        /* The link's own mode says how the file was opened. */
        if (text_starts_with(path, "/dev/") || (fd != STDERR_FILENO && !is_named_as_log(path)) ||
            lstat(link, &status) < 0 || !(status.st_mode & S_IWUSR))
            continue;
        if (strcmp(path, files->outputs[0].path) != 0 && strcmp(path, files->outputs[1].path) != 0)
            put_first(usage->logs, path);
    }
    return is_open;
}

static void copy_last_name(const char *path, char name[JOB_PATH_SIZE])
{
    char parts[JOB_PATH_SIZE];
    TEXT_COPY(parts, path);
    for (char *rest = parts, *part; (part = strsep(&rest, "/"));)
        if (part[strspn(part, ".")])
            text_copy(name, JOB_PATH_SIZE, part);
}

void clues_collect(const struct pid_list *processes, const struct job_files *files, bool is_script,
                   struct job_usage *usage)
{
    char checkpoint[JOB_PATH_SIZE] = "";
    char being_saved[LOG_PATH_SIZE] = "";
    bool is_any_alive = false;
    if (is_script)
        copy_last_name(files->checkpoint, checkpoint);
    size_t first =
        processes->count > PROCESSES_LOOKED_AT ? processes->count - PROCESSES_LOOKED_AT : 0;
    for (size_t i = first; i < processes->count; i++) {
        struct process_limits limits;
        if (process_is_slurms(processes->pids[i]) ||
            !process_limits_read(processes->pids[i], &limits))
            continue;
        lower(&usage->max_processes, in_units(limits.processes, 1));
        lower(&usage->max_open_files, in_units(limits.open_files, 1));
        lower(&usage->max_file_kb, in_units(limits.file_bytes, KIB));
        usage->stack_kb = max64(usage->stack_kb, in_units(limits.stack_bytes, KIB));
        is_any_alive |= find_logs(processes->pids[i], files, checkpoint, usage, being_saved);
    }
    /* A look that comes just after the job has died must not forget what it was writing. */
    if (is_script && (is_any_alive || being_saved[0]))
        TEXT_COPY(usage->being_saved, being_saved);
}
