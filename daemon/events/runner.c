#include "daemon/events/runner.h"

#include "common/clock.h"
#include "common/isolate.h"
#include "common/owner.h"
#include "common/text.h"
#include "common/units.h"
#include "common/wire.h"
#include "daemon/child.h"
#include "daemon/log.h"
#include "daemon/store/event_queue.h"
#include "slurm/controller.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define PROGRAM_DEADLINE_MS (30 * SECOND_MS)
#define DAEMON_DEADLINE_MS (5 * SECOND_MS)
/* At most five events a second. */
#define GAP_MS 200
#define POLL_MS SECOND_MS
#define FORWARDER_POLL_MS MINUTE_MS
/* After so many, a failure is told without the controller's word that it was the last. */
#define TRIES_FOR_CONTROLLER 6
#define ARGUMENTS_MAX 64
#define PROGRAM_OUTPUT_SIZE 16384

struct program {
    char *const *arguments; /* the first is its path */
    char *const *environment;
    const char *input;
    const struct owner *owner; /* whose identity it takes; NULL keeps ours */
    int64_t timeout_ms;
    char output[PROGRAM_OUTPUT_SIZE]; /* how its stdout and stderr began */
};

#define EXIT_POLL_MS 10

static bool spawn(const struct program *program, int output_fd, pid_t *child, struct error *error)
{
    /* A file, so that a program that reads nothing blocks nobody. */
    AUTO_CLOSE int input_fd = memfd_create("event", MFD_CLOEXEC);
    if (pwrite(input_fd, program->input, strlen(program->input), 0) < 0)
        return FAIL(error, "its input cannot be written: %m");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output_fd, STDERR_FILENO);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    int status = posix_spawn(child, program->arguments[0], &files, &attributes, program->arguments,
                             program->environment);
    return status == 0 || FAIL(error, "it cannot be run: %s", strerror(status));
}

/* False if there was nothing to read. */
static bool read_output(int fd, struct program *program)
{
    char chunk[4096];
    ssize_t length = read(fd, chunk, sizeof chunk);
    size_t used = strlen(program->output);
    if (length > 0)
        snprintf(program->output + used, sizeof program->output - used, "%.*s", (int)length, chunk);
    return length > 0;
}

/* It has the program's identity, as the daemon lacks the CAP_KILL to end another user's process. */
static bool supervise(void *data, struct error *error)
{
    struct program *program = data;
    int64_t deadline_ms = steady_ms() + program->timeout_ms;
    int ends[2];
    pid_t child;
    int status = 0;
    if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 || chdir("/") < 0)
        return FAIL(error, "it cannot be run: %m");
    if (!spawn(program, ends[1], &child, error))
        return false;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (steady_ms() > deadline_ms) {
            kill(-child, SIGKILL);
            kill(child, SIGKILL);
            return FAIL(error, "it was ended after %s", format_duration(program->timeout_ms).text);
        }
        if (wait_for_fd(ends[0], POLLIN, steady_ms() + EXIT_POLL_MS))
            read_output(ends[0], program);
    }
    while (steady_ms() <= deadline_ms && read_output(ends[0], program))
        continue;
    return status == 0 ||
           FAIL(error, "it %s %d%s%.*s", WIFEXITED(status) ? "exited with code" : "died of signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                program->output[0] ? ": " : "", (int)strcspn(program->output, "\n"),
                program->output);
}

/* False unless it exits with 0. */
static bool program_run(struct program *program, struct error *error)
{
    program->output[0] = '\0';
    return isolate((struct isolation){"it", program->timeout_ms + SECOND_MS, program->owner},
                   supervise, program, sizeof *program, error);
}

static json_int_t number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Slurm, or the owner, may have requeued the job since its report was made. */
static enum event_outcome look_at_job(const json_t *event, json_int_t tries)
{
    static struct job_facts facts;
    struct error error;
    if (!controller_find_job(number(event, "job_id"), UNSET, &facts, &error))
        return tries < TRIES_FOR_CONTROLLER ? EVENT_FAILED : EVENT_TAKEN;
    if (!facts.exists || facts.job.uid != number(event, "uid") || facts.job.is_cron == 1)
        return EVENT_TAKEN;
    /* A job that we end, as its change was refused, has been requeued but never runs again. */
    if (facts.job.restart_count >= number(event, "attempt"))
        return facts.is_finished && !facts.has_started ? EVENT_TAKEN : EVENT_VOID;
    return facts.is_finished || tries >= TRIES_FOR_CONTROLLER ? EVENT_TAKEN : EVENT_FAILED;
}

/* The program may see nobody's jobs, so it cannot ask for this itself. */
static json_t *ask_why(const char *config_path, const json_t *event)
{
    static struct program why;
    struct error error;
    /* For a task, the command reads its whole array from the controller. */
    if (!json_is_null(json_object_get(event, "array")) &&
        !json_is_true(json_object_get(event, "first_of_array")))
        return json_null();
    char job[64];
    TEXT_COPY(job, json_string_value(json_object_get(event, "job")));
    setenv("RETRYD_CONF", config_path, 1);
    why = (struct program){(char *[]){"/proc/self/exe", "why", "--", job, NULL}, environ, "", NULL,
                           PROGRAM_DEADLINE_MS};
    char text[PROGRAM_OUTPUT_SIZE];
    if (!program_run(&why, &error))
        return json_null();
    TEXT_COPY(text, why.output);
    return json_string(text);
}

static bool run_program(const struct config *config, const json_t *event, struct error *error)
{
    static struct program program;
    static struct owner user;
    const struct passwd *entry = getpwnam(EVENT_USER);
    if (!entry)
        return FAIL(error, "there is no user " EVENT_USER);
    user = (struct owner){entry->pw_uid, entry->pw_gid, {UNSET}};
    char line[sizeof config->on_event];
    char *arguments[ARGUMENTS_MAX + 1] = {NULL};
    char *rest = NULL;
    TEXT_COPY(line, config->on_event);
    for (size_t i = 0; i < ARGUMENTS_MAX; i++)
        arguments[i] = strtok_r(i ? NULL : line, " \t", &rest);
    AUTO_FREE char *text =
        json_dumps(event, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    AUTO_FREE char *input = NULL;
    if (!text || asprintf(&input, "%s\n", text) < 0)
        return FAIL(error, "out of memory");
    program = (struct program){arguments, (char *[]){"PATH=/usr/local/bin:/usr/bin:/bin", NULL},
                               input, getuid() == 0 ? &user : NULL, PROGRAM_DEADLINE_MS};
    return program_run(&program, error);
}

static enum event_outcome hand_over(const struct config *config, const char *config_path,
                                    json_t *event, json_int_t tries)
{
    struct error error;
    if (json_object_get(event, "job")) {
        enum event_outcome outcome = look_at_job(event, tries);
        if (outcome != EVENT_TAKEN)
            return outcome;
        const struct passwd *entry = getpwuid((uid_t)number(event, "uid"));
        json_object_set_new(event, "user", entry ? json_string(entry->pw_name) : json_null());
        json_object_set_new(event, "why", ask_why(config_path, event));
    }
    if (run_program(config, event, &error))
        return EVENT_TAKEN;
    log_now_and_then("on-event has failed, and will be tried again: %s", error.text);
    return EVENT_FAILED;
}

static _Noreturn void run(const struct config *config, const char *config_path)
{
    /* Each request also says what became of the event before. */
    json_t *request = json_pack("{s:s}", "op", "next-event");
    for (;;) {
        struct error asked_again;
        json_auto_t *answer = wire_call(config->socket, request, DAEMON_DEADLINE_MS, &asked_again);
        json_t *next = json_object_get(answer, "next");
        if (answer)
            json_object_del(request, "outcome");
        if (!json_is_object(next)) {
            sleep_ms(json_is_true(json_object_get(answer, "forwards")) ? FORWARDER_POLL_MS
                                                                       : POLL_MS);
            continue;
        }
        sleep_ms(GAP_MS);
        enum event_outcome outcome =
            hand_over(config, config_path, json_object_get(next, "event"), number(next, "tries"));
        json_object_set(request, "id", json_object_get(next, "id"));
        json_object_set_new(request, "outcome", json_string(event_outcome_names[outcome]));
        /* Children that were killed at their deadline. */
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
}

bool event_runner_start(const struct config *config, const char *config_path, struct error *error)
{
    if (!config->on_event[0])
        return true;
    pid_t child = child_start("retryd-events", error);
    if (child == 0)
        run(config, config_path);
    return child > 0;
}
