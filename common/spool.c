#include "common/spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* slurmd's own spool is often on the same disk, and it drains the node if that fills. */
#define FREE_SPACE_FLOOR_MB 64

bool spool_put(const char *folder, const struct report *report, struct error *error)
{
    mkdir(folder, 0700);
    AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statvfs disk;
    if (folder_fd < 0 || fstatvfs(folder_fd, &disk) < 0)
        return FAIL(error, "cannot open the spool %s: %m", folder);
    if (disk.f_bfree * disk.f_frsize < FREE_SPACE_FLOOR_MB * MIB)
        return FAIL(error, "the disk of the spool %s has under %dM free", folder,
                    FREE_SPACE_FLOOR_MB);

    char name[96];
    char draft[sizeof name + 8];
    snprintf(name, sizeof name, "%" PRId64 "-%" PRId64 "-%" PRId64 ".json", report->job.job_id,
             report->job.start_ms, report->revision);
    snprintf(draft, sizeof draft, "%s.draft", name);
    json_auto_t *object = report_to_json(report);
    AUTO_CLOSE int fd = openat(folder_fd, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    if (fd >= 0 && text && dprintf(fd, "%s\n", text) > 0 && fsync(fd) == 0 &&
        renameat(folder_fd, draft, folder_fd, name) == 0 && fsync(folder_fd) == 0)
        return true;
    error_set(error, "cannot write %s/%s: %m", folder, name);
    unlinkat(folder_fd, draft, 0);
    return false;
}

static const char *next_report(DIR *listing)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch("*.json", entry->d_name, 0) == 0)
            return entry->d_name;
    return NULL;
}

/* False if the file is still there. */
static bool offer(const char *folder, const char *name, spool_consumer consume, void *context)
{
    char path[PATH_MAX + NAME_MAX + 2];
    char set_aside[sizeof path + 8];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    snprintf(set_aside, sizeof set_aside, "%s.bad", path);
    json_auto_t *report = json_load_file(path, 0, NULL);
    switch (consume(path, report, context)) {
    case SPOOL_TAKEN:
        return unlink(path) == 0;
    case SPOOL_UNUSABLE:
        return rename(path, set_aside) == 0;
    default:
        return false;
    }
}

bool spool_drain(const char *folder, size_t most, spool_consumer consume, void *context)
{
    DIR *listing = opendir(folder);
    size_t taken = 0;
    for (const char *name; taken < most && (name = next_report(listing)); taken++)
        if (!offer(folder, name, consume, context))
            break;
    if (listing)
        closedir(listing);
    return taken == most;
}

int64_t spool_count(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return UNSET;
    int64_t count = 0;
    while (next_report(listing))
        count++;
    closedir(listing);
    return count;
}
