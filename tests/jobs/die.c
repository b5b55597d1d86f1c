/*
 * Preloaded, kills its process before the DIE_AT-th of its calls to fork, sendmsg and socket, and
 * leaves a file /tmp/died-DIE_AT.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void *count_call(const char *name)
{
    static pid_t first_process;
    static long calls;
    const char *last = getenv("DIE_AT");
    if (!first_process)
        first_process = getpid();
    if (getpid() == first_process && last && ++calls == strtol(last, NULL, 10)) {
        char path[32];
        snprintf(path, sizeof path, "/tmp/died-%ld", calls);
        close(creat(path, 0600));
        raise(SIGKILL);
    }
    return dlsym(RTLD_NEXT, name);
}

pid_t fork(void)
{
    return ((pid_t(*)(void))count_call("fork"))();
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    return ((ssize_t(*)(int, const struct msghdr *, int))count_call("sendmsg"))(fd, message, flags);
}

int socket(int domain, int type, int protocol)
{
    return ((int (*)(int, int, int))count_call("socket"))(domain, type, protocol);
}
