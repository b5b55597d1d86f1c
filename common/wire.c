#include "common/wire.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define ANSWER_BYTES_MAX ((size_t)2 * 1024 * 1024)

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
    json_object_set_new(message, "release", json_string(PACKAGE_VERSION));
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    char *line = NULL;
    return text && asprintf(&line, "%s\n", text) >= 0 ? line : NULL;
}

json_t *wire_decode(const char *text, size_t length, struct error *error)
{
    json_error_t syntax;
    json_t *message = json_loadb(text, length, JSON_REJECT_DUPLICATES, &syntax);
    if (!message)
        error_set(error, "the message is not JSON: %s", syntax.text);
    return message;
}

static int connect_to(const char *path, int64_t deadline_ms)
{
    struct sockaddr_un address;
    struct error too_long;
    errno = ENAMETOOLONG;
    int fd = wire_address(path, &address, &too_long)
                 ? socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
                 : -1;
    /* A full backlog cannot be polled for. */
    while (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) < 0) {
        if (errno != EAGAIN || steady_ms() >= deadline_ms) {
            close(fd);
            return -1;
        }
        sleep_ms(10);
    }
    return fd;
}

static bool send_line(int fd, const char *line, int64_t deadline_ms)
{
    for (size_t left = strlen(line); left > 0;) {
        ssize_t sent = send(fd, line, left, MSG_NOSIGNAL);
        if (sent < 0 && (errno != EAGAIN || !wait_for_fd(fd, POLLOUT, deadline_ms)))
            return false;
        line += max64(0, sent);
        left -= (size_t)max64(0, sent);
    }
    return true;
}

char *wire_exchange(int fd, const char *line, int64_t deadline_ms)
{
    /* A daemon that hangs up early has left its reason to be read. */
    send_line(fd, line, deadline_ms);
    char *answer = malloc(ANSWER_BYTES_MAX);
    for (size_t used = 0; answer && wait_for_fd(fd, POLLIN, deadline_ms);) {
        ssize_t length = recv(fd, answer + used, ANSWER_BYTES_MAX - used, 0);
        if (length <= 0)
            break;
        char *end = memchr(answer + used, '\n', (size_t)length);
        if (end) {
            *end = '\0';
            return answer;
        }
        used += (size_t)length;
    }
    free(answer);
    return NULL;
}

json_t *wire_unless_refusal(json_t *answer, const char *who, struct error *error)
{
    const char *refusal = json_string_value(json_object_get(answer, "error"));
    if (!answer)
        error_set(error, "%s does not answer", who);
    else if (refusal)
        error_set(error, "%s says: %s", who, refusal);
    return refusal ? NULL : json_incref(answer);
}

json_t *wire_call(const char *path, json_t *request, int64_t timeout_ms, struct error *error)
{
    char who[160] = "";
    TEXT_APPEND(who, "the daemon at %s", path);
    int64_t deadline_ms = steady_ms() + timeout_ms;
    AUTO_FREE char *line = wire_encode(request);
    AUTO_CLOSE int fd = connect_to(path, deadline_ms);
    if (!line || fd < 0) {
        error_set(error, "cannot reach %s: %m", who);
        return NULL;
    }
    AUTO_FREE char *text = wire_exchange(fd, line, deadline_ms);
    json_auto_t *answer = text ? json_loads(text, 0, NULL) : NULL;
    return wire_unless_refusal(answer, who, error);
}

bool wire_tell(const char *path, json_t *message)
{
    AUTO_FREE char *line = wire_encode(message);
    AUTO_CLOSE int fd = connect_to(path, 0);
    return line && fd >= 0 && send_line(fd, line, 0);
}
