#include "agent/files/open_files.h"

#include "agent/step/kernel_file.h"
#include "bpf/files_map.h"
#include "common/clock.h"
#include "common/fields.h"
#include "common/name_table.h"
#include "common/units.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

struct open_file {
    pid_t pid;
    int folder_fd; /* /proc/PID/fd */
    const char *number;
    const char *path;
};

static void each_open_file(pid_t pid, void (*visit)(const struct open_file *open, void *context),
                           void *context)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat link;
        ssize_t length = readlinkat(dirfd(listing), entry->d_name, path, sizeof path - 1);
        path[max64(0, length)] = '\0';
        /* The link's own mode says how the file was opened. */
        if (path[0] == '/' && file_kind_of(path) != KIND_NO_RESULT &&
            fstatat(dirfd(listing), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            link.st_mode & S_IWUSR)
            visit(&(struct open_file){pid, dirfd(listing), entry->d_name, path}, context);
    }
    closedir(listing);
}

/* Returns the flags that it was opened with, or UNSET. */
static int64_t read_info(const struct open_file *open, struct kernel_file *info)
{
    char name[32];
    snprintf(name, sizeof name, "fdinfo/%.16s", open->number);
    kernel_file_read(info, process_folder(open->pid).path, name);
    const char *flags = strstr(info->text, "flags:");
    return flags ? strtoll(flags + strlen("flags:"), NULL, 8) : UNSET;
}

struct sample {
    GTree *files;
    GHashTable *own_ends; /* of each appended file: is its end where one of our writers stands? */
    int64_t began_ms;
    bool is_full;
};

static void add_open_file(const struct open_file *open, void *context)
{
    struct sample *sample = context;
    struct statx status;
    struct kernel_file info;
    /* AT_STATX_DONT_SYNC asks nothing of a file server, which could hang. */
    if (statx(open->folder_fd, open->number, AT_STATX_DONT_SYNC,
              STATX_TYPE | STATX_INO | STATX_SIZE | STATX_NLINK, &status) < 0 ||
        !S_ISREG(status.stx_mode) || status.stx_nlink == 0)
        return;
    int64_t flags = read_info(open, &info);
    sample->is_full |= g_tree_nnodes(sample->files) >= TRACKED_FILES_MAX;
    if (flags == UNSET || sample->is_full)
        return;
    struct touched_file *file = touched_get(sample->files, open->path);
    file->flags |= FILE_IS_OURS | (unsigned)(flags & O_APPEND                ? FILE_APPENDED
                                             : (flags & O_ACCMODE) == O_RDWR ? FILE_UPDATED
                                                                             : FILE_REPLACED);
    file->inode = (int64_t)(status.stx_ino % FIELD_NUMBER_MAX);
    file->flags |=
        file->closed_ms != UNSET && file->closed_ms < sample->began_ms ? FILE_REOPENED : 0;
    file->closed_ms = UNSET;
    if (file->opened_ms == UNSET)
        file->opened_ms = steady_ms();
    int64_t position = kernel_file_value(&info, "pos");
    if (!(flags & O_APPEND) || position <= 0)
        return;
    if (position >= (int64_t)status.stx_size)
        g_hash_table_insert(sample->own_ends, file, file);
    else if (!g_hash_table_contains(sample->own_ends, file))
        g_hash_table_insert(sample->own_ends, file, NULL);
}

static gboolean take_as_closed(void *path, void *entry, void *unused)
{
    struct touched_file *file = entry;
    (void)path;
    (void)unused;
    if (file->closed_ms == UNSET)
        file->closed_ms = steady_ms();
    return FALSE;
}

static void mark_if_shared(void *file, void *own_end, void *unused)
{
    (void)unused;
    ((struct touched_file *)file)->flags |= own_end ? 0 : FILE_SHARED;
}

bool open_files_sample(const struct pid_list *processes, GTree *files)
{
    g_autoptr(GHashTable) own_ends = g_hash_table_new(NULL, NULL);
    struct sample sample = {files, own_ends, steady_ms()};
    g_tree_foreach(files, take_as_closed, NULL);
    for (size_t i = 0; i < processes->count; i++)
        if (!process_is_slurms(processes->pids[i]))
            each_open_file(processes->pids[i], add_open_file, &sample);
    g_hash_table_foreach(own_ends, mark_if_shared, NULL);
    return !sample.is_full;
}

static void add_path(const struct open_file *open, void *paths)
{
    struct kernel_file info;
    bool has_it_alone = (read_info(open, &info) & (O_ACCMODE | O_APPEND)) == O_WRONLY;
    g_hash_table_insert(paths, g_strdup(open->path), has_it_alone ? paths : NULL);
}

GHashTable *open_files_of_others(const struct pid_list *own)
{
    GHashTable *paths = name_table_new(NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0 && !pid_list_has(own, pid))
            each_open_file(pid, add_path, paths);
    }
    return paths;
}
