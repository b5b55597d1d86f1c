/* retryd-restore: brings back a job's processes from a snapshot. See common/restore.h. */
#include "common/restore.h"
#include "restore/roles.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

int take_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    return signalfd(-1, &all, SFD_CLOEXEC);
}

static int descriptor(const char *text)
{
    int fd = (int)strtol(text, NULL, 10);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

int main(int argc, char **argv)
{
    static struct owner owner;
    signal(SIGCHLD, SIG_DFL);
    if (argc >= 6 && strcmp(argv[1], RESTORE_AS_TASK) == 0)
        return run_as_task(descriptor(argv[2]), descriptor(argv[3]), argv[4], argv[5]);
    if (argc < 5 || strcmp(argv[1], RESTORE_AS_INIT) != 0) {
        fprintf(stderr, RESTORE_PROCESS_NAME " is run by the retryd plugin, not by hand.\n");
        return 2;
    }
    owner.uid = strtoll(argv[3], NULL, 10);
    owner.gid = strtoll(argv[4], NULL, 10);
    for (int i = 0; i < (int)ARRAY_LENGTH(owner.groups); i++)
        owner.groups[i] = 5 + i < argc ? strtoll(argv[5 + i], NULL, 10) : UNSET;
    return run_as_init(descriptor(argv[2]), &owner);
}
