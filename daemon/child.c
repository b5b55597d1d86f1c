#include "daemon/child.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static int withheld[32];
static size_t withheld_count;
static pid_t children[4];
static size_t child_count;

void child_withhold(int fd)
{
    if (withheld_count < ARRAY_LENGTH(withheld))
        withheld[withheld_count++] = fd;
}

/*
 * PR_SET_PDEATHSIG fails once the daemon has given up root, as it may no longer signal us. So have
 * the kernel send SIGKILL, through O_ASYNC, when the daemon's end of this pipe closes.
 */
static void end_with_parent(int pipe_fd, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    fcntl(pipe_fd, F_SETOWN, getpid());
    fcntl(pipe_fd, F_SETSIG, SIGKILL);
    if (fcntl(pipe_fd, F_SETFL, O_ASYNC) < 0 || getppid() != parent)
        _exit(1);
    /* The daemon would take an earlier end for a fault. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
}

pid_t child_start(const char *name, struct error *error)
{
    int lifeline[2];
    pid_t parent = getpid();
    pid_t child =
        child_count < ARRAY_LENGTH(children) && pipe2(lifeline, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(error, "cannot start %s: %m", name);
        return -1;
    }
    child_withhold(lifeline[1]);
    if (child > 0) {
        close(lifeline[0]);
        children[child_count++] = child;
        return child;
    }
    for (size_t i = 0; i < withheld_count; i++)
        close(withheld[i]);
    prctl(PR_SET_NAME, name);
    end_with_parent(lifeline[0], parent);
    return 0;
}

bool child_watch_all(sd_event *loop, struct error *error)
{
    int status = 0;
    /* With no handler, an event ends the loop with this status. */
    for (size_t i = 0; i < child_count && status >= 0; i++)
        status = sd_event_add_child(loop, NULL, children[i], WEXITED, NULL, (void *)1);
    return status >= 0 || FAIL(error, "cannot watch a helper process: %s", strerror(-status));
}
