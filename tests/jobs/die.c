/* Preloaded, kills its process before the DIE_AT-th of its calls to fork, pwrite and socket. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static pid_t first_process;

static void *count_call(const char *name)
{
    static long calls;
    const char *last = getenv("DIE_AT");
    if (!first_process)
        first_process = getpid();
    if (getpid() == first_process && last && ++calls == strtol(last, NULL, 10)) {
        fprintf(stderr, "dying before step %ld\n", calls);
        raise(SIGKILL);
    }
    return dlsym(RTLD_NEXT, name);
}

/* The agent's first fork detaches it, so it is that child that counts on. */
pid_t fork(void)
{
    static int forks;
    pid_t child = ((pid_t(*)(void))count_call("fork"))();
    if (forks++ == 0 && child == 0)
        first_process = getpid();
    return child;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return ((ssize_t(*)(int, const void *, size_t, off_t))count_call("pwrite"))(fd, buf, n, offset);
}

int socket(int domain, int type, int protocol)
{
    return ((int (*)(int, int, int))count_call("socket"))(domain, type, protocol);
}
