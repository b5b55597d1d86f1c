#include "plugin/agent.h"

#include "common/clock.h"
#include "common/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <slurm/spank.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

/* A backstop. Each of the agent's own waits has a shorter deadline. */
#define AGENT_DEADLINE_MS (15 * SECOND_MS)

/* Nothing else of our environment is passed on: part of it may be the user's. */
static const char *const passed_variables[] = {
    "SLURM_CONF=", "SLURMD_NODENAME=", "SLURM_NODELIST="};

static int spawn(const char *path, const char *argument, int log_fd, pid_t *pid)
{
    char *environment[ARRAY_LENGTH(passed_variables) + 1] = {NULL};
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(passed_variables); i++) {
        char **entry = environ;
        while (entry && *entry && !text_starts_with(*entry, passed_variables[i]))
            entry++;
        if (entry && *entry)
            environment[count++] = *entry;
    }

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, log_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, AGENT_JOB_STDERR_FD);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    int status = posix_spawn(pid, path, &files, NULL,
                             (char *[]){(char *)path, (char *)argument, NULL}, environment);
    posix_spawn_file_actions_destroy(&files);
    return status;
}

/* False if the deadline came before the end of the output. */
static bool collect_output(int fd, char *output, size_t size, int64_t deadline_ms)
{
    while (wait_for_fd(fd, POLLIN, deadline_ms)) {
        char chunk[512];
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length == 0)
            return true;
        if (length > 0)
            text_append(output, size, "%.*s", (int)length, chunk);
    }
    return false;
}

/* Returns whether someone else killed it. */
static bool run(const char *path, const char *argument, const char *subject, int64_t timeout_ms,
                struct agent_answer *answer)
{
    /* slurm_error() would reach the job's stderr, and the job may have asked for nothing. */
    int ends[2];
    if (!argument || pipe2(ends, O_CLOEXEC) < 0) {
        slurm_info("retryd: cannot run %s: %m", path);
        return false;
    }
    AUTO_CLOSE int output_fd = ends[0];
    pid_t pid;
    int status = spawn(path, argument, ends[1], &pid);
    close(ends[1]);
    if (status != 0) {
        slurm_info("retryd: cannot run %s: %s", path, strerror(status));
        return false;
    }

    char output[8192] = "";
    bool ended = collect_output(output_fd, output, sizeof output,
                                steady_ms() + AGENT_DEADLINE_MS + timeout_ms);
    if (!ended) {
        kill(pid, SIGKILL);
        TEXT_APPEND(output, "\n%s did not end in time", path);
    }
    waitpid(pid, &status, ended ? 0 : WNOHANG);
    for (char *rest = output; rest;) {
        char *line = strsep(&rest, "\n");
        json_auto_t *object = *line == '{' ? json_loads(line, 0, NULL) : NULL;
        struct error left_unset;
        if (object)
            fields_from_json(agent_answer_fields, object, answer, &left_unset);
        else if (*line)
            slurm_info("retryd: %s: %s", subject, text_defang(line));
    }
    return ended && WIFSIGNALED(status);
}

void agent_run_program(const char *path, const char *argument, const char *subject)
{
    struct agent_answer unheard;
    run(path, argument, subject, 0, &unheard);
}

struct agent_answer agent_run(const struct agent_request *agent_request)
{
    char subject[32];
    struct agent_answer answer;
    AUTO_FREE char *argument = agent_request_encode(agent_request);
    int64_t timeout_ms = max64(0, agent_request->timeout_ms);
    snprintf(subject, sizeof subject, "job %" PRId64, agent_request->job_id);
    fields_clear(agent_answer_fields, &answer);
    /* Slurm's signals to a job that is ending can hit it before it has set itself up. */
    if (run(AGENT_PATH, argument, subject, timeout_ms, &answer))
        run(AGENT_PATH, argument, subject, timeout_ms, &answer);
    return answer;
}
