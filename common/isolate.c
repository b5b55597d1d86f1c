#include "common/isolate.h"

#include "common/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct outcome {
    bool succeeded;
    struct error error;
    max_align_t data[];
};

static bool become(const struct owner *owner, struct error *error)
{
    gid_t groups[ARRAY_LENGTH(owner->groups)];
    size_t count = 0;
    for (; count < ARRAY_LENGTH(groups) && owner->groups[count] != UNSET; count++)
        groups[count] = (gid_t)owner->groups[count];
    if (owner->uid == UNSET || owner->gid == UNSET)
        return FAIL(error, "the job's owner is not known");
    /* With fs.suid_dumpable=1, the owner could otherwise attach to this copy of root's memory. */
    return (setgroups(count, groups) == 0 && setgid((gid_t)owner->gid) == 0 &&
            setuid((uid_t)owner->uid) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0) ||
           FAIL(error, "cannot become the job's owner: %m");
}

/* The parent may be gone, or lack the CAP_KILL to end a child that has become another user. */
static void end_self_after(int64_t timeout_ms)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    alarm((unsigned)divide_up(timeout_ms, SECOND_MS));
}

/* Root's descriptors would let the child write to root's files, whatever its uid. */
static bool close_all_but(int kept_fd, int end_of_life, struct error *error)
{
    DIR *files = opendir("/proc/self/fd");
    if (!files)
        return FAIL(error, "cannot list /proc/self/fd: %m");
    for (const struct dirent *entry; (entry = readdir(files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != kept_fd && fd != end_of_life && fd != dirfd(files))
            close(fd);
    }
    closedir(files);
    return true;
}

static _Noreturn void run_child(struct isolation how, isolated_work work, int end_of_life,
                                struct outcome *outcome)
{
    /* A child that cannot die must not hold open the pipes that our caller is waiting on. */
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    end_self_after(how.timeout_ms + 2 * SECOND_MS);
    outcome->succeeded = (!how.owner || (close_all_but(how.kept_fd, end_of_life, &outcome->error) &&
                                         become(how.owner, &outcome->error))) &&
                         work(outcome->data, &outcome->error);
    _exit(0);
}

static bool supervise(struct isolation how, isolated_work work, struct outcome *outcome,
                      struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return FAIL(error, "pipe: %m");
    AUTO_CLOSE int end_of_life = ends[0];
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_child(how, work, ends[1], outcome);
    close(ends[1]);
    if (child < 0)
        return FAIL(error, "fork: %m");
    if (!wait_for_fd(end_of_life, POLLIN, steady_ms() + how.timeout_ms)) {
        kill(child, SIGKILL);
        return FAIL(error, "%s did not answer within %s", how.what,
                    format_duration(how.timeout_ms).text);
    }
    waitpid(child, NULL, 0);
    return outcome->succeeded || FAIL(error, "%s", outcome->error.text);
}

bool isolate(struct isolation how, isolated_work work, void *data, size_t size, struct error *error)
{
    size_t total = sizeof(struct outcome) + size;
    struct outcome *outcome =
        mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return FAIL(error, "mmap: %m");
    memcpy(outcome->data, data, size);
    error_set(&outcome->error, "%s could not be read", how.what);
    bool succeeded = supervise(how, work, outcome, error);
    if (succeeded)
        memcpy(data, outcome->data, size);
    munmap(outcome, total);
    return succeeded;
}
