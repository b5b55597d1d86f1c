#include "agent/call.h"

#include "common/agent_socket.h"
#include "common/clock.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <syslog.h>

/* A sender has its request ready as it connects, but may be slow to run on a crowded node. */
#define REQUEST_DEADLINE_MS (5 * SECOND_MS)

static int listen_fd = -1;
static int only_caller_fd = -1; /* of an agent that the daemon or slurmd has started */
static uint64_t socket_identity;
static GQueue open_calls;

/*
 * A child that outlived the agent would make it look alive, and keep srun waiting for its stderr.
 */
static void close_in_child(void)
{
    cleanup_fd(&listen_fd);
    listen_fd = -1;
    for (GList *link = open_calls.head; link; link = link->next) {
        struct call *call = link->data;
        cleanup_fd(&call->fd);
        cleanup_fd(&call->passed_fd);
        call->fd = call->passed_fd = -1;
    }
}

bool calls_begin(void)
{
    int listens = 0;
    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &listens,
                   &(socklen_t){sizeof listens}) < 0)
        return false;
    *(listens ? &listen_fd : &only_caller_fd) =
        fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDOUT_FILENO, STDIN_FILENO);
    return pthread_atfork(NULL, NULL, close_in_child) == 0;
}

static void free_call(struct call *call)
{
    g_queue_remove(&open_calls, call);
    cleanup_fd(&call->passed_fd);
    cleanup_fd(&call->fd);
    json_decref(call->message);
    g_free(call);
}

static int accept_caller(int64_t until_ms)
{
    int fd = only_caller_fd;
    only_caller_fd = -1;
    if (fd >= 0)
        return fd;
    /* With nothing to listen on, this only sleeps. */
    int timeout_ms = (int)min64(HOUR_MS, max64(0, until_ms - steady_ms()));
    return poll(&(struct pollfd){listen_fd, POLLIN, 0}, 1, timeout_ms) > 0
               ? accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC)
               : -1;
}

struct call *calls_next(int64_t until_ms)
{
    int fd = accept_caller(until_ms);
    if (fd < 0)
        return NULL;
    struct error not_ours;
    struct call *call = g_new(struct call, 1);
    call->fd = fd;
    call->passed_fd = -1;
    wait_for_fd(fd, POLLIN, steady_ms() + REQUEST_DEADLINE_MS);
    call->message = agent_socket_receive(fd, &call->passed_fd);
    g_queue_push_tail(&open_calls, call);
    if (!fields_from_json(agent_request_fields, call->message, &call->request, &not_ours)) {
        free_call(call);
        return NULL;
    }
    if (socket_identity == 0 && listen_fd >= 0)
        socket_identity = agent_socket_identity(call->request.job_id);
    return call;
}

bool calls_still_come(int64_t job_id)
{
    return listen_fd >= 0 && socket_identity != 0 &&
           agent_socket_identity(job_id) == socket_identity;
}

void calls_stop(int64_t job_id)
{
    if (calls_still_come(job_id))
        agent_socket_remove(job_id);
    cleanup_fd(&listen_fd);
    listen_fd = -1;
}

void call_answer(struct call **call, const struct agent_answer *answer)
{
    if (!*call)
        return;
    json_auto_t *object = answer ? fields_to_json(agent_answer_fields, answer) : json_object();
    agent_socket_send((*call)->fd, object, -1);
    free_call(g_steal_pointer(call));
}

int64_t call_time_left_ms(const struct call *call)
{
    return call && call->fd >= 0 ? max64(0, call->request.deadline_ms - steady_ms()) : 0;
}

void call_log(const struct call *call, int64_t job_id, const char *line)
{
    char text[1024];
    TEXT_COPY(text, line);
    json_auto_t *packet = json_pack("{s:s}", "log", text_defang(text));
    if (call_time_left_ms(call) == 0 || !agent_socket_send(call->fd, packet, -1))
        syslog(LOG_DAEMON | LOG_INFO, "job %" PRId64 ": %s", job_id, text);
}
