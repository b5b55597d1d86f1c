#include "common/safe_file.h"

#include "common/units.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* slurmd's own spool is often on the same disk, and it drains the node if that fills. */
#define FREE_SPACE_FLOOR_MB 64

bool safe_file_write(const char *what, const char *folder, const char *name, const json_t *object,
                     enum durability durability, struct error *error)
{
    mkdir(folder, 0700);
    AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statvfs disk;
    struct stat status;
    if (folder_fd < 0 || fstatvfs(folder_fd, &disk) < 0 || fstat(folder_fd, &status) < 0)
        return FAIL(error, "cannot open %s %s: %m", what, folder);
    if (disk.f_bfree * disk.f_frsize < FREE_SPACE_FLOOR_MB * MIB)
        return FAIL(error, "the disk of %s %s has under %dM free", what, folder,
                    FREE_SPACE_FLOOR_MB);

    char draft[NAME_MAX + 1];
    snprintf(draft, sizeof draft, "%s.draft", name);
    /* O_EXCL follows no link that the folder's owner may have left under that name. */
    unlinkat(folder_fd, draft, 0);
    AUTO_CLOSE int fd = openat(folder_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    if (fd >= 0 && text && dprintf(fd, "%s\n", text) > 0 &&
        fchown(fd, status.st_uid, status.st_gid) == 0 &&
        (durability == SURVIVES_WRITER || fsync(fd) == 0) &&
        renameat(folder_fd, draft, folder_fd, name) == 0 &&
        (durability == SURVIVES_WRITER || fsync(folder_fd) == 0))
        return true;
    error_set(error, "cannot write %s/%s: %m", folder, name);
    unlinkat(folder_fd, draft, 0);
    return false;
}
