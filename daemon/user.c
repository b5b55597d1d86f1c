#include "daemon/user.h"

#include "common/daemon.h"
#include "common/isolate.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct folder {
    char path[PATH_MAX];
    char own_files[NAME_MAX + 2]; /* a pattern */
};

struct folders {
    struct folder of[2];
};

static bool is_dot(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* A site may have put the history in a folder that others use, such as /var/lib. */
static bool is_ours_alone(const struct folders *folders, const struct folder *folder, uid_t uid)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return false;
    struct stat status;
    bool is_ours = fstat(dirfd(listing), &status) == 0 && !(status.st_mode & S_ISVTX);
    bool was_given = is_ours && uid != 0 && status.st_uid == uid;
    for (const struct dirent *entry; is_ours && (entry = readdir(listing));)
        is_ours = is_dot(entry->d_name) || fnmatch(folder->own_files, entry->d_name, 0) == 0 ||
                  strcmp(entry->d_name, "lost+found") == 0 ||
                  strcmp(entry->d_name, basename(folders->of[1].path)) == 0;
    closedir(listing);
    return is_ours || was_given || strcmp(basename(folder->path), DAEMON_USER) == 0;
}

/* The folder may be the user's already, so no link in it is followed, of either kind. */
static void give(const struct folder *folder, uid_t uid, gid_t gid)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return;
    bool is_given = fchown(dirfd(listing), uid, gid) == 0;
    for (const struct dirent *entry; is_given && (entry = readdir(listing));) {
        struct stat status;
        AUTO_CLOSE int fd = openat(dirfd(listing), entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        if (fnmatch(folder->own_files, entry->d_name, 0) == 0 && fstat(fd, &status) == 0 &&
            S_ISREG(status.st_mode) && status.st_nlink == 1)
            is_given = fchownat(fd, "", uid, gid, AT_EMPTY_PATH) == 0;
    }
    closedir(listing);
}

static bool try_access(void *data, struct error *error)
{
    const struct folders *folders = data;
    for (size_t i = 0; i < ARRAY_LENGTH(folders->of); i++)
        if (access(folders->of[i].path, R_OK | W_OK | X_OK) < 0)
            return FAIL(error, "the user " DAEMON_USER " cannot write to %s: %m",
                        folders->of[i].path);
    return true;
}

static bool give_all(const struct folders *folders, uid_t uid, gid_t gid, struct error *why_not)
{
    bool is_given = true;
    for (size_t i = 0; i < ARRAY_LENGTH(folders->of); i++) {
        if (is_ours_alone(folders, &folders->of[i], uid))
            give(&folders->of[i], uid, gid);
        else
            is_given = FAIL(why_not, "%s is not a folder for retryd alone", folders->of[i].path);
    }
    return is_given;
}

bool user_take_over_files(const struct config *config, struct owner *user, struct error *why_not)
{
    static struct folders folders = {{{"", ""}, {"", "*.json*"}}};
    const char *name = basename(config->database);
    TEXT_APPEND(folders.of[0].path, "%.*s", (int)max64(1, name - config->database - 1),
                config->database);
    TEXT_APPEND(folders.of[0].own_files, "%s*", name);
    TEXT_COPY(folders.of[1].path, config->spool);
    for (size_t i = 0; i < ARRAY_LENGTH(folders.of); i++)
        mkdir(folders.of[i].path, 0700);
    if (getuid() != 0)
        return FAIL(why_not, "it was not started by root");

    const struct passwd *entry = getpwnam(DAEMON_USER);
    if (entry)
        *user = (struct owner){entry->pw_uid, entry->pw_gid, {UNSET}};
    if ((entry || FAIL(why_not, "there is no user " DAEMON_USER)) &&
        give_all(&folders, entry->pw_uid, entry->pw_gid, why_not) &&
        isolate((struct isolation){"the history's folder", 10 * SECOND_MS, user}, try_access,
                &folders, sizeof folders, why_not))
        return true;
    struct error said_above;
    give_all(&folders, 0, 0, &said_above);
    return false;
}

bool user_become(const struct owner *user, struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (user &&
        (setgroups(0, NULL) < 0 || setgid((gid_t)user->gid) < 0 || setuid((uid_t)user->uid) < 0))
        return FAIL(error, "cannot become the user " DAEMON_USER ": %m");
    /* Root's files may lie in a folder that was given to the user. */
    syscall(SYS_capget, &header, kept);
    kept[0].effective = kept[0].permitted &= user ? 0 : CAP_TO_MASK(CAP_DAC_OVERRIDE);
    kept[0].inheritable = 0;
    kept[1] = (struct __user_cap_data_struct){0};
    return syscall(SYS_capset, &header, kept) == 0 || FAIL(error, "cannot drop capabilities: %m");
}
