#include "daemon/server/role.h"

#include "common/hub_client.h"
#include "daemon/log.h"
#include "daemon/server/connections.h"
#include "daemon/server/forwarder.h"
#include "daemon/server/listen.h"
#include "daemon/server/loop.h"
#include "daemon/store/awaiting.h"

#define LOOK_AGAIN_MS (5 * SECOND_MS)

static enum hub_place place;
static int hub_fd = -1;
static sd_event_source *timer;
static struct task lookup;

static bool take_place(struct service *service, struct error *error)
{
    service->is_hub = place == HUB_IS_HERE;
    service->forwards = service->config.hub.host[0] && !service->is_hub;
    if (service->is_hub)
        hub_fd = listen_as_hub(service->config.hub.port, error);
    return !service->is_hub || hub_fd >= 0;
}

static bool start_duties(struct service *service, struct error *error)
{
    if (service->is_hub)
        store_enlarge_cache(service->store);
    connections_commit();
    awaiting_begin(service->store, service->forwards);
    if (!service->is_hub)
        return true;
    log_line(LOG_INFO, "this host is the hub, on port %s", service->config.hub.port);
    return connections_accept_on(hub_fd, true, error);
}

static void look_up(void *context)
{
    const struct service *service = context;
    struct error said_at_start;
    place = hub_find(&service->config, &said_at_start);
}

static void on_looked_up(void *context)
{
    struct service *service = context;
    struct error error;
    if (place == HUB_IS_UNKNOWN)
        timer_set(timer, LOOK_AGAIN_MS);
    if (place != HUB_IS_HERE)
        return;
    if (take_place(service, &error) && start_duties(service, &error)) {
        service->wake_watcher();
        return;
    }
    log_line(LOG_ERR, "%s", error.text);
    sd_event_exit(sd_event_source_get_event(timer), SERVICE_FAULT_LOGGED);
}

static int on_due(sd_event_source *source, uint64_t time_us, void *service)
{
    (void)source;
    (void)time_us;
    lookup = (struct task){look_up, on_looked_up, service};
    offload(&lookup);
    return 0;
}

bool role_find(struct service *service, struct error *error)
{
    place = hub_find(&service->config, error);
    if (place == HUB_IS_UNKNOWN)
        log_line(LOG_ERR, "%s. This host may be the hub, so it keeps trying", error->text);
    return take_place(service, error);
}

bool role_start(sd_event *loop, struct service *service, struct error *error)
{
    return start_duties(service, error) &&
           (!service->forwards || forwarder_start(loop, service, error)) &&
           (place != HUB_IS_UNKNOWN || timer_add(loop, &timer, on_due, service, error));
}
