#include "plugin/submit/helper.h"

#include "common/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

/* The script may come from our stdin, and a tool may be reading our stdout until its end. */
static bool start_helper(char *argument, int answer_fd, pid_t *child, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answer_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = {SIZE_PATH, argument, NULL};
    int status = posix_spawn(child, SIZE_PATH, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 || FAIL(error, SIZE_PATH ": %s", strerror(status));
}

bool helper_ask(const struct size_request *request, struct size_answer *answer, struct error *error)
{
    int64_t deadline_ms = steady_ms() + SIZE_DEADLINE_MS;
    json_auto_t *question = fields_to_json(size_request_fields, request);
    AUTO_FREE char *argument = json_dumps(question, JSON_COMPACT);
    char line[4096] = "";
    int ends[2];
    pid_t child;
    if (!argument || pipe2(ends, O_CLOEXEC) < 0)
        return FAIL(error, "%m");
    AUTO_CLOSE int answer_fd = ends[0];
    bool has_started = start_helper(argument, ends[1], &child, error);
    close(ends[1]);
    if (!has_started)
        return false;
    /* The answer is short enough to come in one piece. */
    bool is_in_time = wait_for_fd(answer_fd, POLLIN, deadline_ms);
    json_auto_t *reply =
        is_in_time && read(answer_fd, line, sizeof line - 1) > 0 ? json_loads(line, 0, NULL) : NULL;
    kill(child, SIGKILL);
    waitpid(child, NULL, is_in_time ? 0 : WNOHANG);
    if (!is_in_time)
        return FAIL(error, "there was no answer in half a second");
    return reply ? fields_from_json(size_answer_fields, reply, answer, error)
                 : FAIL(error, SIZE_PATH " gave no answer");
}
