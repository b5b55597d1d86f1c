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

struct child_outcome {
    bool succeeded;
    struct error error;
    max_align_t data[];
};

bool become_owner(const struct owner *owner, struct error *error)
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
                                struct child_outcome *outcome)
{
    /* A child that cannot die must not hold open the pipes that our caller is waiting on. */
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    end_self_after(how.timeout_ms + 2 * SECOND_MS);
    outcome->succeeded = (!how.owner || (close_all_but(how.kept_fd, end_of_life, &outcome->error) &&
                                         become_owner(how.owner, &outcome->error))) &&
                         work(outcome->data, &outcome->error);
    _exit(0);
}

bool isolate_start(struct isolation how, isolated_work work, const void *data, size_t size,
                   struct isolated_child *child, struct error *error)
{
    struct child_outcome *outcome = mmap(NULL, sizeof *outcome + size, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2] = {-1, -1};
    if (outcome == MAP_FAILED)
        return FAIL(error, "mmap: %m");
    memcpy(outcome->data, data, size);
    error_set(&outcome->error, "%s could not be read", how.what);
    fflush(NULL);
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        run_child(how, work, ends[1], outcome);
    if (pid < 0) {
        error_set(error, "cannot start a process: %m");
        cleanup_fd(&ends[0]);
        munmap(outcome, sizeof *outcome + size);
    } else {
        *child =
            (struct isolated_child){pid, ends[0], steady_ms() + how.timeout_ms, how, outcome, size};
    }
    cleanup_fd(&ends[1]);
    return pid > 0;
}

static bool has_ended(const struct isolated_child *child)
{
    return poll(&(struct pollfd){child->end_of_life, POLLIN, 0}, 1, 0) > 0;
}

bool isolate_is_over(const struct isolated_child *child)
{
    return steady_ms() >= child->deadline_ms || has_ended(child);
}

bool isolate_finish(struct isolated_child *child, void *data, struct error *error)
{
    const struct child_outcome *outcome = child->outcome;
    bool succeeded =
        wait_for_fd(child->end_of_life, POLLIN, child->deadline_ms) || has_ended(child);
    if (succeeded) {
        waitpid(child->pid, NULL, 0);
        succeeded = outcome->succeeded || FAIL(error, "%s", outcome->error.text);
    } else {
        kill(child->pid, SIGKILL);
        error_set(error, "%s did not answer within %s", child->how.what,
                  format_duration(child->how.timeout_ms).text);
    }
    if (succeeded)
        memcpy(data, outcome->data, child->size);
    close(child->end_of_life);
    munmap(child->outcome, sizeof *outcome + child->size);
    *child = (struct isolated_child){0};
    return succeeded;
}

bool isolate(struct isolation how, isolated_work work, void *data, size_t size, struct error *error)
{
    struct isolated_child child;
    return isolate_start(how, work, data, size, &child, error) &&
           isolate_finish(&child, data, error);
}
