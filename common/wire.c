#include "common/wire.h"

#include "common/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

struct connection {
    int fd;
    int64_t deadline_ms;
};

bool wire_address(const char *path, struct sockaddr_un *address, struct error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path)
        return FAIL(error, "a socket's path must be under %zu bytes", sizeof address->sun_path);
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

char *wire_encode(json_t *message)
{
    json_object_set_new(message, "version", json_integer(WIRE_VERSION));
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    char *line = NULL;
    return text && asprintf(&line, "%s\n", text) >= 0 ? line : NULL;
}

static bool connect_to(const struct connection *connection, const struct sockaddr_un *address)
{
    /* A full backlog cannot be polled for. */
    while (connect(connection->fd, (const struct sockaddr *)address, sizeof *address) < 0) {
        if (errno != EAGAIN || steady_ms() >= connection->deadline_ms)
            return false;
        sleep_ms(10);
    }
    return true;
}

static bool send_line(const struct connection *connection, const char *line)
{
    while (*line) {
        if (!wait_for_fd(connection->fd, POLLOUT, connection->deadline_ms))
            return false;
        ssize_t sent = send(connection->fd, line, strlen(line), MSG_NOSIGNAL);
        /* A daemon that hangs up early has left its reason to be read. */
        if (sent < 0)
            return errno == EPIPE;
        line += sent;
    }
    return true;
}

static size_t receive(void *buffer, size_t size, void *context)
{
    const struct connection *connection = context;
    if (!wait_for_fd(connection->fd, POLLIN, connection->deadline_ms))
        return (size_t)-1;
    return (size_t)recv(connection->fd, buffer, size, 0);
}

json_t *wire_call(const char *path, json_t *request, int64_t timeout_ms, struct error *error)
{
    struct sockaddr_un address;
    if (!wire_address(path, &address, error))
        return NULL;
    AUTO_FREE char *line = wire_encode(request);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct connection connection = {fd, steady_ms() + timeout_ms};
    if (!line || fd < 0 || !connect_to(&connection, &address) || !send_line(&connection, line)) {
        error_set(error, "cannot reach the daemon at %s: %m", path);
        return NULL;
    }
    json_auto_t *answer = json_load_callback(receive, &connection, JSON_DISABLE_EOF_CHECK, NULL);
    const char *refusal = json_string_value(json_object_get(answer, "error"));
    if (!answer)
        error_set(error, "the daemon at %s does not answer", path);
    else if (refusal)
        error_set(error, "the daemon at %s says: %s", path, refusal);
    return refusal ? NULL : json_incref(answer);
}
