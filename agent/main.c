/* retryd-agent: owns one attempt of a job on this node, as root. The plugin starts it. */
#include "agent/attempt.h"
#include "common/clock.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* slurmstepd leaves some open, and srun would wait for whoever holds its sockets. */
static void close_inherited_files(void)
{
    DIR *files = opendir("/proc/self/fd");
    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(files))
            close(fd);
    }
    closedir(files);
}

/* Our memory is not to be charged to the job, and Slurm cannot remove a cgroup that we are in. */
static void leave_job_cgroups(void)
{
    AUTO_FCLOSE FILE *memberships = fopen("/proc/self/cgroup", "re");
    char line[2048];
    while (memberships && fgets(line, sizeof line, memberships)) {
        char *place = line;
        strsep(&place, ":");
        const char *controllers = strsep(&place, ":");
        if (!place || !(strstr(place, "/job_") || strstr(place, "/step_")))
            continue;
        char path[256] = "";
        TEXT_APPEND(path, "/sys/fs/cgroup/%s/cgroup.procs", controllers);
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
        dprintf(fd, "%d", getpid());
    }
}

static void follow(struct job *job, struct call *call)
{
    for (;;) {
        if (call)
            attempt_serve(job, call);
        int64_t due_ms = attempt_tick(job);
        if (job->phase == PHASE_DONE)
            return;
        /* Children that were killed at their deadline. */
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        call = calls_next(due_ms);
    }
}

static void recover(struct journal_key key, void *job)
{
    if (fork() != 0)
        return;
    if (attempt_recover(job, key))
        follow(job, NULL);
    _exit(0);
}

int main(void)
{
    static struct job job;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    close_inherited_files();
    struct call *call =
        chdir("/") == 0 && calls_begin() ? calls_next(steady_ms() + MINUTE_MS) : NULL;
    if (!call) {
        fprintf(stderr, "retryd-agent is run by the retryd plugin, not by hand.\n");
        return 2;
    }
    leave_job_cgroups();
    job_init(&job, &call->request);
    if (call->request.verb == AGENT_RECOVER) {
        journals_visit_orphans(recover, &job);
        call_answer(&call, NULL);
    } else {
        attempt_adopt(&job, call);
        follow(&job, call);
    }
    return 0;
}
