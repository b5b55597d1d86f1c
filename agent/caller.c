#include "agent/caller.h"

#include "common/clock.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <syslog.h>

static const struct agent_request *call;
static bool is_released;

/* slurmstepd leaves some open, and srun would wait for whoever holds its sockets. */
static void close_inherited_files(void)
{
    DIR *files = opendir("/proc/self/fd");
    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > AGENT_JOB_STDERR_FD && fd != dirfd(files))
            close(fd);
    }
    closedir(files);
}

void caller_init(const struct agent_request *request)
{
    call = request;
    /* As a job ends, proctrack/linuxproc kills all that slurmstepd started but its namesakes. */
    prctl(PR_SET_NAME, "slurmstepd");
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    close_inherited_files();
}

/* Slurm cannot remove a step's cgroup while we are in it. */
static void leave_step_cgroups(void)
{
    AUTO_FCLOSE FILE *memberships = fopen("/proc/self/cgroup", "re");
    char line[2048];
    while (memberships && fgets(line, sizeof line, memberships)) {
        char *place = line;
        strsep(&place, ":");
        const char *controllers = strsep(&place, ":");
        if (!place || !strstr(place, "/step_"))
            continue;
        char path[256] = "";
        TEXT_APPEND(path, "/sys/fs/cgroup/%s/cgroup.procs", controllers);
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
        dprintf(fd, "%d", getpid());
    }
}

void caller_detach(void)
{
    pid_t child = fork();
    if (child > 0)
        _exit(0);
    /* If fork() failed, never answer early: the caller would then block in waitpid() until we end.
     */
    is_released = child < 0;
    leave_step_cgroups();
}

int64_t caller_time_left_ms(void)
{
    return is_released ? 0 : max64(0, call->deadline_ms - steady_ms());
}

void caller_release(const struct agent_answer *answer)
{
    if (is_released)
        return;
    is_released = true;
    json_auto_t *object = fields_to_json(agent_answer_fields, answer);
    json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    fflush(stdout);
    AUTO_CLOSE int null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (int fd = STDOUT_FILENO; fd <= AGENT_JOB_STDERR_FD; fd++)
        dup2(null_fd, fd);
    prctl(PR_SET_NAME, "retryd-agent");
}

void agent_log(const char *line)
{
    char text[1024];
    TEXT_COPY(text, line);
    if (caller_time_left_ms() > 0)
        fprintf(stderr, "%s\n", text);
    else
        syslog(LOG_DAEMON | LOG_INFO, "job %" PRId64 ": %s", call->job_id, text_defang(text));
}
