#include "daemon/server/chores.h"

#include "common/clock.h"
#include "daemon/server/log.h"

#include <string.h>

#define SPOOL_BATCH 32
#define EXPIRY_BATCH 1000
#define ROUND_INTERVAL_MS MINUTE_MS

static sd_event_source *timer;

static void schedule(int64_t delay_ms)
{
    sd_event_source_set_time(timer, (uint64_t)(steady_ms() + delay_ms) * 1000);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static bool expire_some(struct service *service)
{
    if (service->config.retention_ms == 0)
        return false;
    struct error error;
    int64_t count = store_expire(service->store, wall_ms() - service->config.retention_ms,
                                 EXPIRY_BATCH, &error);
    if (count < 0)
        log_line(LOG_ERR, "old history is not removed: %s", error.text);
    return count == EXPIRY_BATCH;
}

static int on_round(sd_event_source *source, uint64_t time_us, void *context)
{
    (void)source;
    (void)time_us;
    struct service *service = context;
    bool has_more =
        spool_drain(service->config.spool, SPOOL_BATCH, service_take_spooled, service) ||
        expire_some(service);
    schedule(has_more ? 0 : ROUND_INTERVAL_MS);
    return 0;
}

static int on_spooled(sd_event_source *source, const struct inotify_event *event, void *context)
{
    (void)source;
    (void)event;
    (void)context;
    schedule(0);
    return 0;
}

bool chores_start(sd_event *loop, struct service *service, struct error *error)
{
    int status = sd_event_add_time(loop, &timer, CLOCK_MONOTONIC, 0, 1, on_round, service);
    if (status < 0)
        return FAIL(error, "cannot set a timer: %s", strerror(-status));
    sd_event_source_set_floating(timer, true);
    sd_event_source_unref(timer);
    status = sd_event_add_inotify(loop, NULL, service->config.spool, IN_MOVED_TO, on_spooled, NULL);
    if (status < 0)
        log_line(LOG_ERR, "cannot watch the spool %s, so it is read once a minute: %s",
                 service->config.spool, strerror(-status));
    on_round(timer, 0, service);
    return true;
}
