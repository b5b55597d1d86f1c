#include "common/lock.h"

#include "common/run_folder.h"

#include <errno.h>
#include <fcntl.h>

/* Each lock is one byte of this file. */
#define LOCK_FILE AGENTS_FOLDER "/locks"

static int control(int command, struct flock *range)
{
    /* Never closed: closing any descriptor of a file drops all of a process's locks on it. */
    static int fd = -1;
    if (fd < 0) {
        make_run_folder(AGENTS_FOLDER);
        fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    }
    return fcntl(fd, command, range);
}

static struct flock byte_of(enum lock_kind kind, int64_t id, short type)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = ((off_t)kind << 56) + id, .l_len = 1};
}

bool lock_try(enum lock_kind kind, int64_t id)
{
    struct flock range = byte_of(kind, id, F_WRLCK);
    return control(F_SETLK, &range) == 0 || errno != EAGAIN;
}

void lock_release(enum lock_kind kind, int64_t id)
{
    struct flock range = byte_of(kind, id, F_UNLCK);
    control(F_SETLK, &range);
}

pid_t lock_holder(enum lock_kind kind, int64_t id)
{
    struct flock range = byte_of(kind, id, F_WRLCK);
    return control(F_GETLK, &range) == 0 && range.l_type != F_UNLCK ? range.l_pid : 0;
}
