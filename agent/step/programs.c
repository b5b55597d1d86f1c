#include "agent/step/programs.h"

#include "agent/step/kernel_file.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* To bound the cost, only the youngest processes and their first descriptors are looked at. */
#define PROCESSES_LOOKED_AT 4
#define FILES_LOOKED_AT 8
#define VARIABLES_MAX 2000

/* Follows one of a process's links. AT_STATX_DONT_SYNC asks nothing of a file server. */
static bool look_at(const char *folder, const char *name, char *path, size_t size,
                    struct statx *status)
{
    char link[64];
    snprintf(link, sizeof link, "%s/%s", folder, name);
    ssize_t length = readlink(link, path, size - 1);
    path[max64(0, length)] = '\0';
    return path[0] == '/' && !strchr(path, '\n') &&
           statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE | STATX_MTIME,
                 status) == 0 &&
           S_ISREG(status->stx_mode);
}

/* False while the process is still in exec(), and shows no environment. */
static bool note_values(const char *folder, const char *program, struct job_setup *setup)
{
    AUTO_FCLOSE FILE *entries = kernel_file_open(folder, "environ");
    AUTO_FREE char *entry = NULL;
    size_t size = 0;
    char values[SETUP_LIST_SIZE] = "";
    int count = 0;
    for (; entries && count < VARIABLES_MAX && getdelim(&entry, &size, '\0', entries) > 0; count++)
        setup_add_value(values, entry);
    if (count > 0 && strcmp(values, setup->values) != 0) {
        TEXT_COPY(setup->later_values, values);
        TEXT_COPY(setup->later_program, program);
    }
    return count > 0;
}

static void note_program(const char *folder, struct job_setup *setup)
{
    static const char *const unchanging[] = {"bash",  "dash", "zsh",       "tcsh",
                                             "sleep", "srun", "slurmstepd"};
    char path[256];
    struct statx status;
    if (!look_at(folder, "exe", path, sizeof path, &status))
        return;
    const char *name = basename(path);
    if (TEXT_FIND(name, unchanging) >= 0 || strpbrk(name, " =") ||
        setup_find(setup->programs, name, strlen(name)) ||
        strlen(setup->programs) + 2 * strlen(path) + sizeof "=ffff \n" > sizeof setup->programs)
        return;
    if (!setup->later_program[0] && !note_values(folder, name, setup))
        return;
    TEXT_APPEND(
        setup->programs, "%s=%x %s\n", name,
        (unsigned)((status.stx_size * 31 + (uint64_t)status.stx_mtime.tv_sec) % SETUP_HASH_VALUES),
        path);
}

static void note_inputs(const char *folder, struct job_setup *setup)
{
    for (int fd = 0; fd <= FILES_LOOKED_AT; fd += fd == 0 ? 3 : 1) {
        char name[16], link[64], path[sizeof setup->input];
        struct stat mode;
        struct statx status;
        snprintf(name, sizeof name, "fd/%d", fd);
        snprintf(link, sizeof link, "%s/%s", folder, name);
        /* The link's own mode says how the file was opened. */
        if (lstat(link, &mode) < 0 || mode.st_mode & S_IWUSR ||
            !look_at(folder, name, path, sizeof path, &status) || text_starts_with(path, "/usr/") ||
            text_starts_with(path, "/proc/") || text_starts_with(path, "/sys/") ||
            strstr(path, "/lib/") || (int64_t)status.stx_size <= setup->input_bytes)
            continue;
        setup->input_bytes = (int64_t)status.stx_size;
        TEXT_COPY(setup->input, path);
    }
}

void programs_collect(const struct pid_list *processes, int64_t owner_uid, struct job_setup *setup)
{
    size_t first =
        processes->count > PROCESSES_LOOKED_AT ? processes->count - PROCESSES_LOOKED_AT : 0;
    for (size_t i = first; i < processes->count; i++) {
        struct process_folder folder = process_folder(processes->pids[i]);
        char environ_path[64];
        struct stat status;
        /* It is root's for a program that is set-uid, at which the job's owner may not look. */
        snprintf(environ_path, sizeof environ_path, "%s/environ", folder.path);
        if (stat(environ_path, &status) < 0 || status.st_uid != owner_uid)
            continue;
        note_program(folder.path, setup);
        note_inputs(folder.path, setup);
    }
}
