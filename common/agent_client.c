#include "common/agent_client.h"

#include "common/agent_socket.h"
#include "common/clock.h"
#include "common/journals.h"
#include "common/run_folder.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define LOCK_POLL_MS 2
#define TRIES_MAX 8

/* Nothing else of our environment is passed on: part of it may be the user's. */
static char *slurm_conf_variable(void)
{
    char **entry = environ;
    while (entry && *entry && !text_starts_with(*entry, "SLURM_CONF="))
        entry++;
    return entry ? *entry : NULL;
}

/*
 * With two forks, so that it is no descendant of ours: proctrack/linuxproc kills those as a job
 * ends. And posix_spawn() would block for as long as the program's file system hangs.
 */
static bool start_program(char *const argv[], int fd, bool is_output)
{
    char *const environment[] = {slurm_conf_variable(), NULL};
    pid_t child = fork();
    if (child != 0) {
        if (child > 0)
            waitpid(child, NULL, 0);
        return child > 0;
    }
    /* slurmd kills an epilog's whole process group. */
    setsid();
    if (fork() != 0)
        _exit(0);
    int given_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int null_fd = fcntl(open("/dev/null", O_RDWR | O_CLOEXEC), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(is_output == (standard != STDIN_FILENO) ? given_fd : null_fd, standard);
    execve(argv[0], argv, environment);
    _exit(EXIT_FAILURE);
}

/* The agent finds its socket as its standard input, so we can connect before it runs. */
static int start_agent(const struct agent_request *request, const char *subject, int *starts)
{
    ++*starts;
    char *const argv[] = {AGENT_PATH, (char *)subject, NULL};
    int ends[2] = {-1, -1};
    if (request->verb == AGENT_RECOVER || request->verb == AGENT_NODE_FAILURE)
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    else if ((ends[0] = agent_socket_listen(request->job_id)) >= 0)
        ends[1] = agent_socket_connect(request->job_id);
    AUTO_CLOSE int its_fd = ends[0];
    if (ends[1] >= 0 && start_program(argv, its_fd, false))
        return ends[1];
    cleanup_fd(&ends[1]);
    return -1;
}

static int reach_agent(const struct agent_request *request, bool starts_afresh, const char *subject,
                       int *starts)
{
    if (request->verb == AGENT_RECOVER || request->verb == AGENT_NODE_FAILURE)
        return start_agent(request, subject, starts);
    int fd = starts_afresh ? -1 : agent_socket_connect(request->job_id);
    /* A full backlog cannot be polled for. */
    while (fd < 0 && !starts_afresh && errno == EAGAIN && steady_ms() < request->deadline_ms) {
        sleep_ms(LOCK_POLL_MS);
        fd = agent_socket_connect(request->job_id);
    }
    if (fd >= 0 || steady_ms() >= request->deadline_ms)
        return fd;
    /* Of two steps that begin at once, one starts the agent, and the other finds it. */
    make_run_folder(JOBS_FOLDER);
    AUTO_CLOSE int folder_fd = open(JOBS_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (!starts_afresh && flock(folder_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK &&
           steady_ms() < request->deadline_ms)
        sleep_ms(LOCK_POLL_MS);
    if (starts_afresh || (fd = agent_socket_connect(request->job_id)) < 0)
        fd = start_agent(request, subject, starts);
    /* The new process has a copy of the descriptor until it runs its program. */
    int cause = errno;
    flock(folder_fd, LOCK_UN);
    errno = cause;
    return fd;
}

static enum agent_ending await_answer(int fd, const struct agent_call *call, const char *subject,
                                      struct agent_answer *answer)
{
    struct error left_unset;
    while (wait_for_fd(fd, POLLIN, call->request->deadline_ms)) {
        json_auto_t *packet = agent_socket_receive(fd, NULL);
        const char *line = json_string_value(json_object_get(packet, "log"));
        if (!line)
            return fields_from_json(agent_answer_fields, packet, answer, &left_unset)
                       ? AGENT_ANSWERED
                       : AGENT_FAILED;
        call->log(subject, line);
    }
    return AGENT_IS_LATE;
}

enum agent_ending agent_call(const struct agent_call *call, struct agent_answer *answer)
{
    const struct agent_request *request = call->request;
    bool waits = steady_ms() < request->deadline_ms;
    char subject[32] = "recovery";
    if (request->job_id != UNSET)
        snprintf(subject, sizeof subject, "job %" PRId64, request->job_id);
    json_auto_t *message = fields_to_json(agent_request_fields, request);
    json_object_update(message, call->attached);
    fields_clear(agent_answer_fields, answer);

    struct error failure = {""};
    enum agent_ending ending = AGENT_FAILED;
    /* An agent that is dying can still accept a connection, so a try does not always start one. */
    for (int tries = 0, starts = 0; tries < TRIES_MAX && starts < 2 && ending == AGENT_FAILED;
         tries++) {
        if (tries > 0)
            sleep_ms((int64_t)LOCK_POLL_MS << tries);
        AUTO_CLOSE int fd =
            reach_agent(request, call->starts_afresh && tries == 0, subject, &starts);
        error_set(&failure, fd < 0 ? "cannot start " AGENT_PATH ": %m"
                                   : AGENT_PATH " is missing, or has died twice");
        if (fd >= 0 && agent_socket_send(fd, message, call->passed_fd))
            ending = await_answer(fd, call, subject, answer);
    }
    if (waits && ending != AGENT_ANSWERED)
        call->log(subject,
                  ending == AGENT_IS_LATE ? AGENT_PATH " goes on in the background" : failure.text);
    return ending;
}

void agent_recover(const char *config_path, int64_t deadline_ms, helper_log log)
{
    struct agent_request request;
    struct agent_answer answer;
    agent_request_init(&request, AGENT_RECOVER, UNSET);
    request.deadline_ms = deadline_ms;
    TEXT_COPY(request.config_path, config_path);
    if (journals_visit_orphans(NULL, NULL))
        agent_call(&(struct agent_call){&request, NULL, -1, false, log}, &answer);
}

void helper_run(const char *path, const char *argument, const char *subject, int64_t deadline_ms,
                helper_log log)
{
    char output[8192] = "";
    char chunk[512];
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) < 0 ||
        !start_program((char *const[]){(char *)path, (char *)argument, NULL}, ends[1], true))
        TEXT_APPEND(output, "cannot run %s: %m", path);
    AUTO_CLOSE int output_fd = ends[0];
    cleanup_fd(&ends[1]);
    for (ssize_t length; output_fd >= 0 && wait_for_fd(output_fd, POLLIN, deadline_ms) &&
                         (length = read(output_fd, chunk, sizeof chunk)) > 0;)
        TEXT_APPEND(output, "%.*s", (int)length, chunk);
    for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            log(subject, text_defang(line));
}
