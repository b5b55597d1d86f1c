#include "common/agent_client.h"

#include "common/clock.h"
#include "common/run_folder.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

/* Nothing else of our environment is passed on: part of it may be the user's. */
static const char *const passed_variables[] = {
    "SLURM_CONF=", "SLURMD_NODENAME=", "SLURM_NODELIST="};

struct helper {
    char *argv[4];
    char *variables[2]; /* NAME=VALUE, or NULL */
    int job_stderr_fd;
    int64_t deadline_ms;
    const char *subject;
    helper_log log;
};

static void make_environment(const struct helper *helper, char **environment)
{
    for (size_t i = 0; i < ARRAY_LENGTH(passed_variables); i++) {
        char **entry = environ;
        while (entry && *entry && !text_starts_with(*entry, passed_variables[i]))
            entry++;
        if (entry && *entry)
            *environment++ = *entry;
    }
    memcpy(environment, helper->variables, sizeof helper->variables);
}

static int spawn(const struct helper *helper, int log_fd, pid_t *pid)
{
    char *environment[ARRAY_LENGTH(passed_variables) + ARRAY_LENGTH(helper->variables) + 1] = {
        NULL};
    make_environment(helper, environment);

    /* slurmd kills an epilog's whole process group, and a job's SIGTERM can reach the helper. */
    posix_spawnattr_t attributes;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, log_fd, STDOUT_FILENO);
    if (helper->job_stderr_fd >= 0)
        posix_spawn_file_actions_adddup2(&files, helper->job_stderr_fd, AGENT_JOB_STDERR_FD);
    else
        posix_spawn_file_actions_addopen(&files, AGENT_JOB_STDERR_FD, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int status = posix_spawn(pid, helper->argv[0], &files, &attributes, helper->argv, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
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

/* Logs the lines of the output, and returns the one that is JSON, or NULL. */
static json_t *sort_output(const struct helper *helper, char *output)
{
    json_t *answer = NULL;
    while (output) {
        char *line = strsep(&output, "\n");
        if (*line == '{' && !answer)
            answer = json_loads(line, 0, NULL);
        else if (*line)
            helper->log(helper->subject, text_defang(line));
    }
    return answer;
}

/* The caller owns *answer, which is NULL if the helper ended without one. */
static enum agent_ending run(const struct helper *helper, json_t **answer)
{
    char output[8192] = "";
    int ends[2] = {-1, -1};
    pid_t pid = 0;
    int status = pipe2(ends, O_CLOEXEC) < 0 ? EMFILE : spawn(helper, ends[1], &pid);
    AUTO_CLOSE int output_fd = ends[0];
    cleanup_fd(&ends[1]);
    enum agent_ending ending = AGENT_ANSWERED;
    if (status != 0) {
        ending = AGENT_FAILED;
        TEXT_APPEND(output, "cannot run %s: %s", helper->argv[0], strerror(status));
    } else if (!collect_output(output_fd, output, sizeof output, helper->deadline_ms)) {
        ending = AGENT_IS_LATE;
        TEXT_APPEND(output, "\n%s goes on in the background", helper->argv[0]);
    }
    if (status == 0)
        waitpid(pid, NULL, ending == AGENT_ANSWERED ? 0 : WNOHANG);
    *answer = sort_output(helper, output);
    return ending;
}

void helper_run(const char *path, const char *argument, const char *subject, int64_t deadline_ms,
                helper_log log)
{
    json_auto_t *unheard = NULL;
    run(&(struct helper){{(char *)path, (char *)argument}, {NULL}, -1, deadline_ms, subject, log},
        &unheard);
}

/* The caller frees it. */
static char *as_variable(const char *name, const json_t *value)
{
    AUTO_FREE char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    char *variable = NULL;
    return text && asprintf(&variable, "%s=%s", name, text) >= 0 ? variable : NULL;
}

enum agent_ending agent_call(const struct agent_request *request, const json_t *report,
                             int job_stderr_fd, helper_log log, struct agent_answer *answer)
{
    char subject[32] = "retries";
    if (request->job_id != UNSET)
        snprintf(subject, sizeof subject, "job %" PRId64, request->job_id);
    json_auto_t *object = fields_to_json(agent_request_fields, request);
    AUTO_FREE char *request_variable = as_variable(AGENT_REQUEST_VARIABLE, object);
    AUTO_FREE char *report_variable = as_variable(AGENT_REPORT_VARIABLE, report);
    const struct helper agent = {{AGENT_PATH, (char *)agent_verb_names[request->verb], subject},
                                 {request_variable, report_variable},
                                 job_stderr_fd,
                                 request->deadline_ms,
                                 subject,
                                 log};
    json_auto_t *line = NULL;
    enum agent_ending ending = run(&agent, &line);
    /* Slurm's SIGKILL to a job that is ending can hit it before it has set itself up. */
    if (ending == AGENT_ANSWERED && !line)
        ending = run(&agent, &line);
    struct error left_unset;
    fields_from_json(agent_answer_fields, line, answer, &left_unset);
    return ending == AGENT_ANSWERED && !line ? AGENT_FAILED : ending;
}

void agent_call_resume(const char *config_path, int64_t deadline_ms, helper_log log)
{
    glob_t files;
    if (glob(RETRY_FILES, 0, NULL, &files) != 0)
        return;
    globfree(&files);
    struct agent_request request;
    struct agent_answer answer;
    agent_request_init(&request, AGENT_RESUME, UNSET);
    request.deadline_ms = deadline_ms;
    TEXT_COPY(request.config_path, config_path);
    agent_call(&request, NULL, -1, log, &answer);
}
