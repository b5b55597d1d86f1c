/* Sets the daemon up, under systemd or without it, and runs its loop. */
#include "common/daemon.h"
#include "daemon/child.h"
#include "daemon/events/runner.h"
#include "daemon/log.h"
#include "daemon/munge_helper.h"
#include "daemon/server/connections.h"
#include "daemon/server/listen.h"
#include "daemon/server/loop.h"
#include "daemon/server/maintenance.h"
#include "daemon/server/role.h"
#include "daemon/user.h"
#include "daemon/watcher.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#define MUNGE_THREADS 4
/* One more may hang in the directory server. */
#define THREADS(config) (((config)->hub.host[0] ? MUNGE_THREADS : 0) + 1)

static void log_mistake(const char *message)
{
    log_line(LOG_ERR, "%s", message);
}

/* Before any thread starts, as each inherits the mask. */
static void set_up_signals(void)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGCHLD);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
}

static bool create_loop(sd_event **loop, struct error *error)
{
    int status = sd_event_new(loop);
    if (status >= 0)
        status = sd_event_add_signal(*loop, NULL, SIGTERM, NULL, NULL);
    if (status >= 0)
        status = sd_event_add_signal(*loop, NULL, SIGINT, NULL, NULL);
    if (status >= 0)
        status = sd_event_set_watchdog(*loop, true);
    return status >= 0 || FAIL(error, "cannot make the event loop: %s", strerror(-status));
}

/* All that needs root. */
static bool start_as_root(struct service *service, const char *config_path, struct error *error)
{
    static struct owner user;
    const struct config *config = &service->config;
    bool has_user = user_take_over_files(config, &user, &service->why_root);
    if (has_user || getuid() != 0)
        service->why_root.text[0] = '\0';
    else
        log_line(LOG_WARNING, "the daemon stays root: %s", service->why_root.text);
    return watcher_start(config, config_path, error) &&
           event_runner_start(config, config_path, error) &&
           (!has_user || !config->hub.host[0] ||
            munge_helper_start(config, THREADS(config), error)) &&
           role_find(service, error) && user_become(has_user ? &user : NULL, error);
}

static bool serve(struct service *service, const char *config_path, struct error *error)
{
    const struct config *config = &service->config;
    __attribute__((cleanup(sd_event_unrefp))) sd_event *loop = NULL;
    umask(0077);
    /*
     * Reports are many small blocks, made in one thread and freed in another: fast bins slow that.
     */
    mallopt(M_MXFAST, 0);
    AUTO_CLOSE int local_fd = listen_locally(config->socket, error);
    if (local_fd < 0)
        return false;
    child_withhold(local_fd);
    set_up_signals();
    if (!start_as_root(service, config_path, error) ||
        !(service->store = store_open(config->database, error)) || !create_loop(&loop, error) ||
        !child_watch_all(loop, error) || !offload_start(loop, THREADS(config), error) ||
        !connections_start(loop, service, error) ||
        !connections_accept_on(local_fd, false, error) || !role_start(loop, service, error) ||
        !maintenance_start(loop, service, error) || !suspect_timer_start(loop, service, error))
        return false;

    log_line(LOG_INFO, "release %s is listening on %s", PACKAGE_VERSION, config->socket);
    sd_notify(false, "READY=1");
    int status = sd_event_loop(loop);
    sd_notify(false, "STOPPING=1");
    connections_stop();
    if (status > 0)
        return FAIL(error, status == SERVICE_FAULT_LOGGED ? "the daemon stops"
                                                          : "a helper process has died");
    return status == 0 || FAIL(error, "the event loop failed: %s", strerror(-status));
}

bool daemon_serve(const char *config_path)
{
    static struct service service = {.wake_watcher = watcher_wake};
    struct error error;
    config_load(config_path, &service.config, log_mistake);
    /* Agents read it too, from another working directory. */
    AUTO_FREE char *whole_path = realpath(config_path, NULL);
    bool served = serve(&service, whole_path ? whole_path : config_path, &error);
    store_close(service.store);
    if (!served)
        log_mistake(error.text);
    return served;
}
