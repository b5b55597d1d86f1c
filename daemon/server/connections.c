#include "daemon/server/connections.h"

#include "common/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#define CONNECTIONS_PER_USER 64
#define CONNECTIONS_OF_USERS 512
#define CONNECTIONS_OF_ROOT 400
#define EXCHANGE_DEADLINE_US (10 * UINT64_C(1000000))

struct connection {
    LIST_ENTRY(connection) link;
    int fd;
    uid_t peer;
    struct service *service;
    sd_event_source *io;
    sd_event_source *deadline;
    char *answer; /* while it is being sent, nothing more is read */
    size_t sent;
    bool is_skipping; /* the rest of a line that was too long */
    size_t received;
    char request[WIRE_REQUEST_MAX];
};

static LIST_HEAD(, connection) connections = LIST_HEAD_INITIALIZER(connections);

static void disconnect(struct connection *connection)
{
    LIST_REMOVE(connection, link);
    sd_event_source_unref(connection->io);
    sd_event_source_unref(connection->deadline);
    close(connection->fd);
    free(connection->answer);
    free(connection);
}

static uint64_t next_deadline_us(sd_event *loop)
{
    uint64_t now_us = 0;
    sd_event_now(loop, CLOCK_MONOTONIC, &now_us);
    return now_us + EXCHANGE_DEADLINE_US;
}

static bool begin_answer(struct connection *connection, json_t *answer)
{
    connection->answer = wire_encode(answer);
    connection->sent = 0;
    json_decref(answer);
    return connection->answer && sd_event_source_set_io_events(connection->io, EPOLLOUT) >= 0;
}

/* Takes the first whole line, if there is one. */
static bool take_line(struct connection *connection)
{
    for (const char *end; (end = memchr(connection->request, '\n', connection->received));) {
        size_t length = (size_t)(end - connection->request);
        json_t *answer = NULL;
        if (!connection->is_skipping)
            answer =
                service_answer(connection->service, connection->peer, connection->request, length);
        connection->is_skipping = false;
        connection->received -= length + 1;
        memmove(connection->request, end + 1, connection->received);
        if (answer)
            return begin_answer(connection, answer);
    }
    if (connection->received == sizeof connection->request)
        connection->received = 0;
    else
        return sd_event_source_set_io_events(connection->io, EPOLLIN) >= 0;
    if (connection->is_skipping)
        return true;
    connection->is_skipping = true;
    return begin_answer(connection, service_refusal("the message is over the limit of 64 KiB"));
}

static bool receive(struct connection *connection)
{
    ssize_t length = recv(connection->fd, connection->request + connection->received,
                          sizeof connection->request - connection->received, 0);
    if (length < 0)
        return errno == EAGAIN;
    if (length == 0 && connection->received == 0)
        return false;
    /* The end of the stream ends a last line too. */
    if (length == 0)
        connection->request[connection->received++] = '\n';
    connection->received += (size_t)length;
    return take_line(connection);
}

static bool send_answer(struct connection *connection)
{
    const char *rest = connection->answer + connection->sent;
    ssize_t length = send(connection->fd, rest, strlen(rest), MSG_NOSIGNAL);
    if (length < 0)
        return errno == EAGAIN;
    connection->sent += (size_t)length;
    if (rest[length])
        return true;
    free(connection->answer);
    connection->answer = NULL;
    sd_event_source_set_time(connection->deadline,
                             next_deadline_us(sd_event_source_get_event(connection->io)));
    return take_line(connection);
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source;
    (void)fd;
    (void)events;
    struct connection *connection = context;
    if (!(connection->answer ? send_answer(connection) : receive(connection)))
        disconnect(connection);
    return 0;
}

static int on_deadline(sd_event_source *source, uint64_t time_us, void *connection)
{
    (void)source;
    (void)time_us;
    disconnect(connection);
    return 0;
}

static bool has_room_for(uid_t peer)
{
    int own = 0;
    int of_users = 0;
    for (const struct connection *other = LIST_FIRST(&connections); other;
         other = LIST_NEXT(other, link)) {
        own += other->peer == peer;
        of_users += other->peer != 0;
    }
    if (peer == 0)
        return own < CONNECTIONS_OF_ROOT;
    return own < CONNECTIONS_PER_USER && of_users < CONNECTIONS_OF_USERS;
}

static void turn_away(int fd)
{
    json_auto_t *refusal = service_refusal("too many connections at once; try again");
    AUTO_FREE char *line = wire_encode(refusal);
    if (line)
        send(fd, line, strlen(line), MSG_NOSIGNAL);
    close(fd);
}

static int on_connect(sd_event_source *source, int listen_fd, uint32_t events, void *service)
{
    (void)events;
    int fd = accept4(listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return 0;
    struct ucred peer;
    socklen_t size = sizeof peer;
    struct connection *connection = NULL;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || !has_room_for(peer.uid) ||
        !(connection = calloc(1, sizeof *connection))) {
        turn_away(fd);
        return 0;
    }
    connection->fd = fd;
    connection->peer = peer.uid;
    connection->service = service;
    LIST_INSERT_HEAD(&connections, connection, link);
    sd_event *loop = sd_event_source_get_event(source);
    if (sd_event_add_io(loop, &connection->io, fd, EPOLLIN, on_ready, connection) < 0 ||
        sd_event_add_time(loop, &connection->deadline, CLOCK_MONOTONIC, next_deadline_us(loop), 0,
                          on_deadline, connection) < 0)
        disconnect(connection);
    return 0;
}

bool connections_accept_on(sd_event *loop, int listen_fd, struct service *service,
                           struct error *error)
{
    int status = sd_event_add_io(loop, NULL, listen_fd, EPOLLIN, on_connect, service);
    return status >= 0 || FAIL(error, "cannot watch the socket: %s", strerror(-status));
}

void connections_close_all(void)
{
    for (struct connection *next = LIST_FIRST(&connections); next;) {
        struct connection *connection = next;
        next = LIST_NEXT(connection, link);
        disconnect(connection);
    }
}
