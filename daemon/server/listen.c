#include "daemon/server/listen.h"

#include "common/text.h"
#include "common/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#define SILENT_CLIENT_S 10

static void make_parent(const char *path, mode_t mode)
{
    char folder[PATH_MAX];
    TEXT_COPY(folder, path);
    if (mkdir(dirname(folder), mode) == 0)
        chmod(folder, mode);
}

static bool clear_stale_socket(const struct sockaddr_un *address, struct error *error)
{
    struct stat status;
    if (lstat(address->sun_path, &status) < 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return FAIL(error, "%s exists, and is not a socket", address->sun_path);
    AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN)
        return FAIL(error, "another retryd is listening on %s", address->sun_path);
    unlink(address->sun_path);
    return true;
}

static bool listen_on(const char *path, int *fd, struct error *error)
{
    int passed = sd_listen_fds(true);
    if (passed == 1 && sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, path, 0) > 0) {
        *fd = SD_LISTEN_FDS_START;
        return fcntl(*fd, F_SETFL, O_NONBLOCK) == 0 || FAIL(error, "%s: %m", path);
    }
    if (passed > 0)
        return FAIL(error, "retryd.socket does not listen on %s, where clients look for it", path);

    struct sockaddr_un address;
    if (!wire_address(path, &address, error) || !clear_stale_socket(&address, error))
        return false;
    make_parent(path, 0755);
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Anyone may connect: what they may do follows from their peer credentials. */
    return (*fd >= 0 && bind(*fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
            chmod(path, 0666) == 0 && listen(*fd, SOMAXCONN) == 0) ||
           FAIL(error, "cannot listen on %s: %m", path);
}

int listen_locally(const char *path, struct error *error)
{
    int fd = -1;
    if (listen_on(path, &fd, error))
        return fd;
    cleanup_fd(&fd);
    return -1;
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

int listen_as_hub(const char *port, struct error *error)
{
    uint16_t number = htons((uint16_t)strtoul(port, NULL, 10));
    struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = number};
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = number};
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool has_six = fd >= 0;
    if (has_six)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, false);
    else
        fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* The kernel keeps a connection to itself until it has said something. */
    if (fd >= 0 && set_option(fd, SOL_SOCKET, SO_REUSEADDR, true) &&
        set_option(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, SILENT_CLIENT_S) &&
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, true) &&
        bind(fd, has_six ? (struct sockaddr *)&both : (struct sockaddr *)&four,
             has_six ? sizeof both : sizeof four) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    error_set(error, "cannot listen on port %s: %m", port);
    cleanup_fd(&fd);
    return -1;
}
