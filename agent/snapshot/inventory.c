#include "agent/snapshot/inventory.h"

#include "agent/files/folder.h"
#include "agent/step/kernel_file.h"
#include "common/text.h"
#include "rules/files/touched.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* Of /proc/PID/stat. */
#define PARENT_FIELD 4
#define START_FIELD 22

/* CRIU would leave a process that has lost its parent out, and say nothing. */
static bool find_root(const struct pid_list *processes, struct inventory *inventory,
                      struct error *error)
{
    int64_t root_started = INT64_MAX;
    char root_name[16] = "";
    for (size_t i = 0; i < processes->count; i++) {
        struct process_stat stat;
        if (!process_stat_read(process_folder(processes->pids[i]).path, &stat))
            continue;
        if (strcmp(stat.name, "srun") == 0)
            return FAIL(error, "it is running srun");
        if (pid_list_has(processes, (pid_t)stat.fields[PARENT_FIELD]))
            continue;
        if (inventory->outer_root_pid)
            return FAIL(error, "its process %s has left the script that started it",
                        stat.fields[START_FIELD] < root_started ? root_name : stat.name);
        inventory->outer_root_pid = processes->pids[i];
        root_started = stat.fields[START_FIELD];
        TEXT_COPY(root_name, stat.name);
    }
    AUTO_FCLOSE FILE *status =
        kernel_file_open(process_folder(inventory->outer_root_pid).path, "status");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (text_starts_with(line, "NSpid:"))
            inventory->root_pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
    return inventory->root_pid > 0 || FAIL(error, "its script has ended");
}

/* CRIU refuses most of these too, but in words that are meant for its developers. NULL if none. */
static const char *bar_in_file(const char *link, const char *path, const struct kernel_file *info)
{
    char protocol[16] = "";
    if (text_starts_with(path, "socket:") &&
        getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
        !text_starts_with(protocol, "UNIX"))
        return "it has a network socket open";
    if (strcmp(path, "anon_inode:[io_uring]") == 0)
        return "it uses io_uring, as Node does";
    return strstr(info->text, "\nlock:") ? "it holds a lock on a file, and would lose that" : NULL;
}

static bool add_open_file(const struct job *job, pid_t pid, const char *number,
                          struct inventory *inventory, struct error *error)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%s", pid, number);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *script = g_strdup_printf("*/job*%" PRId64 "/slurm_script", job->id);
    g_autofree char *info_name = g_strdup_printf("fdinfo/%s", number);
    struct kernel_file info;
    kernel_file_read(&info, process_folder(pid).path, info_name);
    const char *bar = path ? bar_in_file(link, path, &info) : NULL;
    if (bar)
        return FAIL(error, "%s", bar);
    if (!path || path[0] != '/' || strcmp(path, job->files.outputs[0].path) == 0 ||
        strcmp(path, job->files.outputs[1].path) == 0)
        return true;
    if (!g_pattern_match_simple(script, path)) {
        touched_get(inventory->open_files, path);
        return true;
    }
    struct stat status;
    if (stat(link, &status) == 0)
        snprintf(inventory->script, sizeof inventory->script, "file[%" PRIx64 ":%" PRIx64 "]",
                 kernel_file_value(&info, "mnt_id"), (uint64_t)status.st_ino);
    return true;
}

bool inventory_take(const struct job *job, const struct pid_list *processes,
                    struct inventory *inventory, struct error *error)
{
    *inventory = (struct inventory){.open_files = touched_new()};
    if (!find_root(processes, inventory, error))
        return false;
    for (size_t i = 0; i < processes->count; i++) {
        struct kernel_file status;
        kernel_file_read(&status, process_folder(processes->pids[i]).path, "status");
        inventory->memory_kb += max64(0, kernel_file_value(&status, "RssAnon")) +
                                max64(0, kernel_file_value(&status, "RssShmem")) +
                                max64(0, kernel_file_value(&status, "VmSwap"));
        g_autofree char *folder = g_strdup_printf("/proc/%d/fd", processes->pids[i]);
        g_autoptr(GDir) numbers = g_dir_open(folder, 0, NULL);
        for (const char *number; numbers && (number = g_dir_read_name(numbers));)
            if (!add_open_file(job, processes->pids[i], number, inventory, error))
                return false;
    }
    return true;
}

/* It may be another job's, so it is never set aside. */
static void add_if_recent(const char *path, int64_t since_ms, GTree *touched)
{
    struct stat status;
    if (!g_tree_lookup(touched, path) && lstat(path, &status) == 0 && status.st_uid == getuid() &&
        status.st_ctime >= since_ms / SECOND_MS)
        touched_get(touched, path)->flags = FILE_IS_OUTSIDE | FILE_IS_UNCHANGED;
}

static void add_recent(const char *folder, int64_t since_ms, GTree *touched)
{
    g_autoptr(GTree) listing = folder_list(folder);
    g_autoptr(GPtrArray) entries = touched_in_order(listing);
    for (guint i = 1; i < entries->len; i++)
        add_if_recent(((const struct touched_file *)entries->pdata[i])->path, since_ms, touched);
}

void inventory_add_temporary(const struct inventory *inventory, int64_t since_ms, GTree *touched)
{
    add_recent("/tmp", since_ms, touched);
    /* A listing leaves out all of /dev. */
    g_autoptr(GDir) shared = g_dir_open("/dev/shm", 0, NULL);
    for (const char *name; shared && (name = g_dir_read_name(shared));) {
        g_autofree char *path = g_build_filename("/dev/shm", name, NULL);
        add_if_recent(path, since_ms, touched);
    }
    AUTO_FCLOSE FILE *variables =
        kernel_file_open(process_folder(inventory->root_pid).path, "environ");
    AUTO_FREE char *variable = NULL;
    for (size_t size = 0; variables && getdelim(&variable, &size, '\0', variables) > 0;)
        if (text_starts_with(variable, "TMPDIR=") || text_starts_with(variable, "SLURM_TMPDIR="))
            add_recent(strchr(variable, '=') + 1, since_ms, touched);
}

static void expect(json_t *list, const char *path, const struct stat *status, bool is_exact)
{
    g_autofree char *escaped = g_strescape(path, NULL);
    json_array_append_new(
        list, json_pack("[s, b, I, I]", escaped, S_ISDIR(status->st_mode),
                        (json_int_t)(is_exact ? status->st_size : UNSET),
                        (json_int_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec));
}

json_t *inventory_expect(const struct inventory *inventory, GTree *touched)
{
    json_t *list = json_array();
    struct stat status;
    g_autoptr(GPtrArray) written = touched_in_order(touched);
    g_autoptr(GPtrArray) held = touched_in_order(inventory->open_files);
    for (guint i = 0; i < written->len; i++) {
        struct touched_file *file = written->pdata[i];
        /* Only what has a fate is written down. */
        file->fate = FATE_STAYS;
        if (file_has(file, FILE_IS_OURS) && g_tree_lookup(inventory->open_files, file->path))
            file->flags |= FILE_HALF_WRITTEN;
        if (lstat(file->path, &status) < 0 ||
            (S_ISDIR(status.st_mode) && status.st_uid != getuid()))
            continue;
        file->bytes = status.st_size;
        /* Other jobs may add to the same log meanwhile, and take the same lock. */
        if (file_has(file, FILE_IS_OURS | FILE_IS_OUTSIDE))
            expect(list, file->path, &status,
                   !file_has(file, FILE_APPENDED | FILE_SHARED | FILE_IS_OUTSIDE) &&
                       status.st_size > 0);
    }
    for (guint i = 0; i < held->len; i++) {
        const struct touched_file *file = held->pdata[i];
        if (!path_is_within(file->path, "/proc") && !path_is_within(file->path, "/sys") &&
            lstat(file->path, &status) == 0 && S_ISREG(status.st_mode))
            expect(list, file->path, &status, true);
    }
    return list;
}
