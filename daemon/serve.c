/* retryd serve: sets the daemon up, under systemd or without it, and runs its loop. */
#include "cli/verbs.h"
#include "common/hub_client.h"
#include "daemon/hub/forwarder.h"
#include "daemon/hub/watcher.h"
#include "daemon/log.h"
#include "daemon/server/connections.h"
#include "daemon/server/listen.h"
#include "daemon/server/maintenance.h"
#include "daemon/server/offload.h"

#include <errno.h>
#include <linux/capability.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <systemd/sd-daemon.h>

#define HUB_THREADS 4

static void log_mistake(const char *message)
{
    log_line(LOG_ERR, "%s", message);
}

static bool create_loop(sd_event **loop, struct error *error)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGCHLD);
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

/* Only the hub's watcher needs any, and it has been forked by now. */
static bool drop_capabilities(struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 || FAIL(error, "cannot drop capabilities: %m");
}

static bool open_store(struct service *service, struct error *error)
{
    make_parent(service->config.database, 0700);
    mkdir(service->config.spool, 0700);
    service->store = store_open(service->config.database, error);
    if (service->store && service->is_hub)
        store_enlarge_cache(service->store);
    return service->store;
}

static bool start_hub(sd_event *loop, const struct config *config, pid_t watcher, int *fd,
                      struct error *error)
{
    *fd = listen_as_hub(config->hub.port, error);
    if (*fd < 0 || !connections_accept_on(*fd, true, error))
        return false;
    /* With no handler, its end ends the loop with this status. */
    int status =
        watcher < 0 ? -EAGAIN : sd_event_add_child(loop, NULL, watcher, WEXITED, NULL, (void *)1);
    if (status < 0)
        return FAIL(error, "cannot start the watcher of nodes: %s", strerror(-status));
    log_line(LOG_INFO, "this host is the hub, on port %s", config->hub.port);
    return true;
}

static bool serve(struct service *service, struct error *error)
{
    const struct config *config = &service->config;
    __attribute__((cleanup(sd_event_unrefp))) sd_event *loop = NULL;
    AUTO_CLOSE int hub_fd = -1;
    umask(0077);
    /* Reports are many small blocks, made in one thread and freed in another: fast bins only slow
     * that. */
    mallopt(M_MXFAST, 0);
    AUTO_CLOSE int local_fd = listen_locally(config->socket, error);
    if (local_fd < 0)
        return false;
    service->is_hub = hub_is_here(config);
    service->forwards = config->hub.host[0] && !service->is_hub;
    pid_t watcher = service->is_hub ? watcher_start(local_fd, config) : -1;
    if (!create_loop(&loop, error) || !open_store(service, error) || !drop_capabilities(error) ||
        !offload_start(loop, service->is_hub ? HUB_THREADS : service->forwards, error) ||
        !connections_start(loop, service, error) ||
        !connections_accept_on(local_fd, false, error) ||
        (service->is_hub && !start_hub(loop, config, watcher, &hub_fd, error)) ||
        (service->forwards && !forwarder_start(loop, service, error)) ||
        !maintenance_start(loop, service, error))
        return false;

    log_line(LOG_INFO, "release %s is listening on %s", PACKAGE_VERSION, config->socket);
    sd_notify(false, "READY=1");
    int status = sd_event_loop(loop);
    sd_notify(false, "STOPPING=1");
    connections_stop();
    if (status > 0)
        return FAIL(error, "the watcher of nodes has died");
    return status == 0 || FAIL(error, "the event loop failed: %s", strerror(-status));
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
