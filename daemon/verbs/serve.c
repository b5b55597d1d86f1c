/* retryd serve: sets the daemon up, under systemd or without it, and runs its loop. */
#include "common/text.h"
#include "common/wire.h"
#include "daemon/server/chores.h"
#include "daemon/server/connections.h"
#include "daemon/server/log.h"
#include "daemon/verbs/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

static void log_mistake(const char *message)
{
    log_line(LOG_ERR, "%s", message);
}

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

static bool create_loop(sd_event **loop, struct error *error)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    int status = sd_event_new(loop);
    if (status >= 0)
        status = sd_event_add_signal(*loop, NULL, SIGTERM, NULL, NULL);
    if (status >= 0)
        status = sd_event_add_signal(*loop, NULL, SIGINT, NULL, NULL);
    if (status >= 0)
        status = sd_event_set_watchdog(*loop, true);
    return status >= 0 || FAIL(error, "cannot make the event loop: %s", strerror(-status));
}

static bool serve(struct service *service, struct error *error)
{
    const struct config *config = &service->config;
    __attribute__((cleanup(sd_event_unrefp))) sd_event *loop = NULL;
    AUTO_CLOSE int listen_fd = -1;
    umask(0077);
    if (!create_loop(&loop, error) || !listen_on(config->socket, &listen_fd, error))
        return false;
    make_parent(config->database, 0700);
    mkdir(config->spool, 0700);
    service->store = store_open(config->database, error);
    if (!service->store || !connections_accept_on(loop, listen_fd, service, error) ||
        !chores_start(loop, service, error))
        return false;

    log_line(LOG_INFO, "release %s is listening on %s", PACKAGE_VERSION, config->socket);
    sd_notify(false, "READY=1");
    int status = sd_event_loop(loop);
    sd_notify(false, "STOPPING=1");
    connections_close_all();
    return status >= 0 || FAIL(error, "the event loop failed: %s", strerror(-status));
}

static enum exit_status run(int argc, char **argv)
{
    static struct service service;
    struct error error;
    config_load(parse_config_option(&serve_verb, argc, argv), &service.config, log_mistake);
    bool served = serve(&service, &error);
    store_close(service.store);
    if (!served)
        log_mistake(error.text);
    return served ? EXIT_ANSWERED : EXIT_FAULT;
}

const struct verb serve_verb = {
    "serve",
    "run the daemon",
    "Usage: retryd serve [--config FILE]\n"
    "Runs the daemon in the foreground, until SIGTERM or SIGINT.\n\n"
    "  --config FILE  read FILE, not " CONFIG_PATH "\n",
    run,
};
