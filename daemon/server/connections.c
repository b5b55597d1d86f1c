#include "daemon/server/connections.h"

#include "common/clock.h"
#include "common/munge.h"
#include "common/wire.h"
#include "daemon/log.h"
#include "daemon/server/channel.h"
#include "daemon/server/connection_limits.h"
#include "daemon/server/loop.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

/* First messages. Past this, new clients wait in the kernel, and take none of our memory. */
#define DECODING_MAX 8
#define EXCHANGE_DEADLINE_US (10 * INT64_C(1000000))
#define EARLY_WAIT_US (2 * INT64_C(1000000))
#define COMMIT_WITHIN_US (250 * INT64_C(1000))
#define COMMIT_PRIORITY (SD_EVENT_PRIORITY_NORMAL + 1)

struct connection {
    struct member member; /* first, so that a kind leads back to its connections */
    TAILQ_ENTRY(connection) in_commit;
    struct channel channel;
    bool uses_munge;
    sd_event_source *io;
    sd_event_source *deadline;
    json_t *request;        /* that waits for its turn */
    int64_t early_until_us; /* 0 unless that request has been found early */
    bool is_parked;         /* until something happens that it may be waiting for */
    LIST_ENTRY(connection) in_parked;
    json_t *nonce;
    json_t *held; /* an answer that waits for the commit */

    /* While MUNGE is at work on a message, the connection is that thread's. */
    struct task task;
    bool is_away;
    bool is_dropped;
    bool is_new; /* this is its first message */
    size_t line_length;
    uid_t sender;
    json_t *plain_answer;
    struct error error;
};

static TAILQ_HEAD(, connection) awaiting_commit = TAILQ_HEAD_INITIALIZER(awaiting_commit);
static LIST_HEAD(, connection) parked;
static int64_t commit_by_us; /* 0 if nothing waits */
static sd_event_source *committer;
static sd_event_source *hub_listener;
static int decoding;
static struct service *service;

static void go_on(struct connection *connection, bool is_alive);
static void take_timed_turn(struct connection *connection);

static void disconnect(struct connection *connection)
{
    if (connection->held)
        TAILQ_REMOVE(&awaiting_commit, connection, in_commit);
    if (connection->is_parked)
        LIST_REMOVE(connection, in_parked);
    connection->is_parked = false;
    connection_limits_move(&connection->member, PEERS_NONE);
    connection->io = sd_event_source_unref(connection->io);
    connection->deadline = sd_event_source_unref(connection->deadline);
    connection->is_dropped = true;
    if (connection->is_away)
        return;
    channel_close(&connection->channel);
    json_decref(connection->request);
    json_decref(connection->nonce);
    json_decref(connection->held);
    free(connection);
}

static uint64_t next_deadline_us(void)
{
    return (uint64_t)(steady_us() + EXCHANGE_DEADLINE_US);
}

static void send_away(struct connection *connection, void (*work)(void *), void (*done)(void *))
{
    connection->task = (struct task){work, done, connection};
    connection->is_away = true;
    offload(&connection->task);
}

static void encode_answer(void *context)
{
    struct connection *connection = context;
    json_auto_t *answer = connection->plain_answer;
    connection->channel.output =
        munge_wrap(&service->config, answer, connection->member.peer, &connection->error);
}

static void on_encoded(void *context)
{
    struct connection *connection = context;
    connection->is_away = false;
    go_on(connection, !connection->is_dropped && connection->channel.output &&
                          channel_flush(&connection->channel));
}

/* Takes the reference. */
static bool send_answer(struct connection *connection, json_t *answer)
{
    sd_event_source_set_time(connection->deadline, next_deadline_us());
    if (connection->uses_munge && connection->member.kind != PEERS_UNKNOWN) {
        json_object_set(answer, "answers", connection->nonce);
        connection->plain_answer = answer;
        send_away(connection, encode_answer, on_encoded);
        return true;
    }
    connection->channel.output = wire_encode(answer);
    json_decref(answer);
    return connection->channel.output && channel_flush(&connection->channel);
}

/* Says why, and returns false to hang up. */
static bool turn_away(struct connection *connection, const char *why)
{
    connection_limits_move(&connection->member, PEERS_UNKNOWN);
    send_answer(connection, service_refusal(why));
    return false;
}

static bool admit(struct connection *connection, uid_t peer)
{
    if (connection->member.kind != PEERS_UNKNOWN)
        return peer == connection->member.peer ||
               turn_away(connection, "a connection is for one user");
    return connection_limits_admit(&connection->member, peer) ||
           turn_away(connection, "too many connections at once; try again");
}

static void count_decoding(int change)
{
    decoding += change;
    sd_event_source_set_enabled(hub_listener, decoding < DECODING_MAX ? SD_EVENT_ON : SD_EVENT_OFF);
    if (decoding == 0 && commit_by_us)
        sd_event_source_set_enabled(committer, SD_EVENT_ONESHOT);
}

static void decode_request(void *context)
{
    struct connection *connection = context;
    connection->request = munge_open(&service->config, connection->channel.input, WIRE_REQUEST_MAX,
                                     &connection->sender, &connection->error);
    service_prepare(connection->request);
}

static bool take_decoded(struct connection *connection)
{
    channel_drop_line(&connection->channel, connection->line_length);
    if (!connection->request) {
        log_now_and_then("a message to the hub is refused: %s", connection->error.text);
        return turn_away(connection, connection->error.text);
    }
    json_decref(connection->nonce);
    connection->nonce = json_incref(json_object_get(connection->request, "nonce"));
    return admit(connection, connection->sender);
}

static void on_decoded(void *context)
{
    struct connection *connection = context;
    connection->is_away = false;
    count_decoding(-connection->is_new);
    if (!connection->is_dropped && take_decoded(connection))
        take_timed_turn(connection);
    else
        disconnect(connection);
}

static bool read_request(struct connection *connection)
{
    struct error error;
    size_t length;
    enum channel_event event = channel_read(&connection->channel, &length);
    if (event == CHANNEL_TOO_LONG)
        return connection->uses_munge ? turn_away(connection, WIRE_TOO_LONG)
                                      : send_answer(connection, service_refusal(WIRE_TOO_LONG));
    if (event != CHANNEL_LINE)
        return event == CHANNEL_WAITING;
    if (connection->uses_munge) {
        connection->line_length = length;
        connection->is_new = connection->member.kind == PEERS_UNKNOWN;
        count_decoding(connection->is_new);
        send_away(connection, decode_request, on_decoded);
        return true;
    }
    connection->request = wire_decode(connection->channel.input, length, &error);
    service_prepare(connection->request);
    channel_drop_line(&connection->channel, length);
    return connection->request || send_answer(connection, service_refusal(error.text));
}

/* Takes the reference. */
static void park(struct connection *connection, json_t *request)
{
    connection->request = request;
    if (!connection->early_until_us)
        connection->early_until_us = steady_us() + EARLY_WAIT_US;
    sd_event_source_set_time(connection->deadline, (uint64_t)connection->early_until_us);
    connection->is_parked = true;
    LIST_INSERT_HEAD(&parked, connection, in_parked);
}

static void unpark(struct connection *connection)
{
    LIST_REMOVE(connection, in_parked);
    connection->is_parked = false;
    sd_event_source_set_time(connection->deadline, next_deadline_us());
    sd_event_source_set_enabled(connection->deadline, SD_EVENT_ONESHOT);
    go_on(connection, true);
}

static void unpark_all(void)
{
    while (!LIST_EMPTY(&parked))
        unpark(LIST_FIRST(&parked)); /* NOLINT(clang-analyzer-unix.Malloc) */
}

static bool serve(struct connection *connection)
{
    json_auto_t *request = connection->request;
    connection->request = NULL;
    if (connection->early_until_us && steady_us() >= connection->early_until_us)
        service_insist(request);
    struct reply reply = service_answer(service, connection->member.peer, request);
    if (reply.is_early) {
        park(connection, json_incref(request));
        return true;
    }
    connection->early_until_us = 0;
    if (!reply.needs_commit || !reply.answer)
        return send_answer(connection, reply.answer);
    connection->held = reply.answer;
    TAILQ_INSERT_TAIL(&awaiting_commit, connection, in_commit);
    if (!commit_by_us)
        commit_by_us = steady_us() + COMMIT_WITHIN_US;
    sd_event_source_set_enabled(committer, SD_EVENT_ONESHOT);
    return true;
}

/* A greedy user is served only when nobody else is waiting. True if it must wait now. */
static bool yields_to_others(struct connection *connection)
{
    int64_t before = SD_EVENT_PRIORITY_NORMAL;
    bool is_greedy = connection->member.kind == PEERS_USERS &&
                     fairness_is_greedy(connection->member.peer, steady_us());
    int64_t priority = is_greedy ? SD_EVENT_PRIORITY_IDLE : SD_EVENT_PRIORITY_NORMAL;
    sd_event_source_get_priority(connection->io, &before);
    sd_event_source_set_priority(connection->io, priority);
    return priority > before;
}

static bool take_turn(struct connection *connection)
{
    if (yields_to_others(connection))
        return true;
    if (connection->channel.output)
        return channel_flush(&connection->channel);
    if (!connection->request && !read_request(connection))
        return false;
    return connection->is_away || !connection->request || yields_to_others(connection) ||
           serve(connection);
}

static void go_on(struct connection *connection, bool is_alive)
{
    /* A socket that can be written to is how a connection with work in hand gets its next turn. */
    bool has_work = !connection->is_away && (connection->channel.output || connection->request ||
                                             channel_has_line(&connection->channel));
    if (!is_alive ||
        sd_event_source_set_io_events(connection->io, has_work ? EPOLLOUT : EPOLLIN) < 0 ||
        sd_event_source_set_enabled(connection->io,
                                    connection->held || connection->is_away || connection->is_parked
                                        ? SD_EVENT_OFF
                                        : SD_EVENT_ON) < 0)
        disconnect(connection);
}

void connections_commit(void)
{
    struct error error;
    if (!commit_by_us)
        return;
    bool is_stored = service_commit(service, &error);
    commit_by_us = 0;
    for (struct connection *next = TAILQ_FIRST(&awaiting_commit); next;) {
        struct connection *connection = next;
        json_auto_t *held = connection->held;
        next = TAILQ_NEXT(connection, in_commit);
        connection->held = NULL;
        go_on(connection,
              send_answer(connection, is_stored ? json_incref(held) : service_refusal(error.text)));
    }
    TAILQ_INIT(&awaiting_commit);
    unpark_all();
}

static int on_quiet(sd_event_source *source, void *context)
{
    (void)source;
    (void)context;
    /* More is on its way, and can share the write. */
    if (decoding == 0 || steady_us() >= commit_by_us)
        connections_commit();
    return 0;
}

static void take_timed_turn(struct connection *connection)
{
    int64_t began_us = steady_us();
    bool is_alive = take_turn(connection);
    int64_t now_us = steady_us();
    fairness_charge(connection->member.peer, now_us - began_us, now_us);
    go_on(connection, is_alive);
    if (commit_by_us && now_us >= commit_by_us)
        connections_commit();
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *connection)
{
    (void)source;
    (void)fd;
    (void)events;
    take_timed_turn(connection);
    return 0;
}

static int on_deadline(sd_event_source *source, uint64_t time_us, void *context)
{
    (void)source;
    (void)time_us;
    struct connection *connection = context;
    (connection->is_parked ? unpark : disconnect)(connection);
    return 0;
}

static bool admit_local(struct connection *connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection->channel.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           admit(connection, peer.uid);
}

static int on_connect(sd_event_source *source, int listen_fd, uint32_t events, void *uses_munge)
{
    (void)events;
    /* An honest client speaks at once, so it is the oldest stranger that makes room. */
    if (connection_limits_is_full(PEERS_UNKNOWN))
        disconnect((struct connection *)connection_limits_oldest(PEERS_UNKNOWN));
    int fd = accept4(listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct connection *connection = fd < 0 ? NULL : calloc(1, sizeof *connection);
    if (!connection) {
        cleanup_fd(&fd);
        return 0;
    }
    connection->channel = (struct channel){fd, uses_munge ? MUNGE_REQUEST_MAX : WIRE_REQUEST_MAX};
    connection->uses_munge = uses_munge;
    connection_limits_move(&connection->member, PEERS_UNKNOWN);
    sd_event *loop = sd_event_source_get_event(source);
    if (sd_event_add_io(loop, &connection->io, fd, EPOLLIN, on_ready, connection) < 0 ||
        sd_event_add_time(loop, &connection->deadline, CLOCK_MONOTONIC, next_deadline_us(), 0,
                          on_deadline, connection) < 0 ||
        (!uses_munge && !admit_local(connection)))
        disconnect(connection);
    else
        take_timed_turn(connection);
    return 0;
}

bool connections_start(sd_event *loop, struct service *served, struct error *error)
{
    service = served;
    service->wake_early_requests = unpark_all;
    connection_limits_init();
    int status = sd_event_add_defer(loop, &committer, on_quiet, NULL);
    if (status >= 0)
        status = sd_event_source_set_priority(committer, COMMIT_PRIORITY);
    return status >= 0 || FAIL(error, "cannot add to the event loop: %s", strerror(-status));
}

bool connections_accept_on(int listen_fd, bool uses_munge, struct error *error)
{
    int status =
        sd_event_add_io(sd_event_source_get_event(committer), uses_munge ? &hub_listener : NULL,
                        listen_fd, EPOLLIN, on_connect, uses_munge ? service : NULL);
    return status >= 0 || FAIL(error, "cannot watch the socket: %s", strerror(-status));
}

void connections_stop(void)
{
    connections_commit();
    for (enum peer_kind kind = PEERS_UNKNOWN; kind < PEERS_COUNT; kind++)
        while (connection_limits_oldest(kind))
            disconnect((struct connection *)connection_limits_oldest(kind));
    committer = sd_event_source_unref(committer);
    hub_listener = sd_event_source_unref(hub_listener);
}
