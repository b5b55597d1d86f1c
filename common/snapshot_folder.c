#include "common/snapshot_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

const struct field snapshot_state_fields[] = {
    NUMBER_FIELD(struct snapshot_state, monotonic_ms),
    NUMBER_FIELD(struct snapshot_state, boot_ms),
    TEXT_FIELD(struct snapshot_state, script),
    TEXT_FIELD(struct snapshot_state, outputs[0]),
    TEXT_FIELD(struct snapshot_state, outputs[1]),
    {NULL},
};

bool snapshot_folder_enter(const char *path, struct error *error)
{
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || fchdir(fd) < 0)
        return FAIL(error, "its folder %s cannot be opened: %m", path);
    return (status.st_uid == getuid() && !(status.st_mode & (S_IRWXG | S_IRWXO))) ||
           FAIL(error, "its folder %s is not its owner's alone", path);
}

void snapshot_folder_remove_images(void)
{
    DIR *folder = opendir(".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, SNAPSHOT_FILES) != 0)
            unlink(entry->d_name);
    if (folder)
        closedir(folder);
}
