#include "daemon/server/maintenance.h"

#include "common/agent_socket.h"
#include "common/clock.h"
#include "common/query.h"
#include "common/text.h"
#include "daemon/hub/suspects.h"
#include "daemon/log.h"
#include "daemon/server/connections.h"
#include "daemon/server/loop.h"
#include "daemon/store/cost_table.h"
#include "daemon/store/event_queue.h"
#include "daemon/store/record.h"

#include <malloc.h>
#include <string.h>

#define SPOOL_BATCH 32
#define EXPIRY_BATCH 1000
#define STUCK_SPOOL_MS (5 * SECOND_MS)
#define ROUND_INTERVAL_MS MINUTE_MS

static sd_event_source *timer;
static sd_event_source *review_timer;
static bool is_due_soon;

/* A clock that has leapt ahead would make all of the history look old. */
static bool clock_has_leapt(void)
{
    static int64_t first_offset_ms;
    int64_t offset_ms = wall_ms() - uptime_ms();
    if (!first_offset_ms)
        first_offset_ms = offset_ms;
    int64_t leap_ms = offset_ms - first_offset_ms;
    static bool has_said;
    if (llabs(leap_ms) > HOUR_MS && !has_said)
        log_line(LOG_ERR,
                 "the clock has jumped %s by %s; no history expires until that is undone, or the "
                 "daemon is restarted",
                 leap_ms > 0 ? "ahead" : "back", format_duration(llabs(leap_ms)).text);
    has_said = llabs(leap_ms) > HOUR_MS;
    return has_said;
}

static bool expire_some(struct service *service)
{
    if (clock_has_leapt() || service->config.retention_ms == 0)
        return false;
    struct error error;
    int64_t count = store_expire(service->store, wall_ms() - service->config.retention_ms,
                                 EXPIRY_BATCH, &error);
    return service_commit(service, &error) && count == EXPIRY_BATCH;
}

static void expire_events(struct service *service)
{
    struct error logged;
    int64_t lost = service->config.on_event[0] && !clock_has_leapt()
                       ? event_queue_expire(service->store, wall_ms())
                       : 0;
    if (service_commit(service, &logged) && lost > 0)
        log_line(LOG_ERR, "%lld events are dropped, as on-event has not taken them for a week",
                 (long long)lost);
}

/* After a migration from format 1. */
static bool fill_some_costs(struct service *service)
{
    static int64_t next_id = UNSET;
    struct error error;
    int64_t id = next_id;
    if (next_id == 0)
        return false;
    cost_table_fill(service->store, &id);
    if (!service_commit(service, &error))
        return false;
    next_id = id;
    return next_id > 0;
}

static int on_round(sd_event_source *source, uint64_t time_us, void *context)
{
    (void)source;
    (void)time_us;
    struct service *service = context;
    connections_commit();
    bool has_more = spool_drain(service->config.spool, SPOOL_BATCH, service_take_spooled, service);
    expire_events(service);
    has_more = fill_some_costs(service) || has_more || expire_some(service);
    /* A burst of reports leaves holes in the heap, which free() never gives back to the kernel. */
    if (!has_more)
        malloc_trim(0);
    timer_set(timer, has_more                                 ? 0
                     : spool_count(service->config.spool) > 0 ? STUCK_SPOOL_MS
                                                              : ROUND_INTERVAL_MS);
    return 0;
}

static int on_spooled(sd_event_source *source, const struct inotify_event *event, void *context)
{
    (void)source;
    (void)event;
    (void)context;
    timer_set(timer, 0);
    return 0;
}

bool maintenance_start(sd_event *loop, struct service *service, struct error *error)
{
    if (!timer_add(loop, &timer, on_round, service, error))
        return false;
    int status =
        sd_event_add_inotify(loop, NULL, service->config.spool, IN_MOVED_TO, on_spooled, NULL);
    if (status < 0)
        log_line(LOG_ERR, "cannot watch the spool %s, so it is read once a minute: %s",
                 service->config.spool, strerror(-status));
    on_round(timer, 0, service);
    return true;
}

static int on_review(sd_event_source *source, uint64_t time_us, void *context)
{
    (void)source;
    (void)time_us;
    struct service *service = context;
    struct error logged;
    connections_commit();
    /* A node that forwards keeps no evidence, but may yet find that it is the hub. */
    int64_t pause_ms = service->forwards
                           ? MINUTE_MS
                           : suspects_review(service->store, service->config.on_event[0]);
    service_commit(service, &logged);
    is_due_soon = pause_ms <= SUSPECTS_BUSY_INTERVAL_MS;
    timer_set(review_timer, pause_ms);
    return 0;
}

static void wake(void)
{
    if (!is_due_soon)
        timer_set(review_timer, SUSPECTS_BUSY_INTERVAL_MS);
    is_due_soon = true;
}

bool suspect_timer_start(sd_event *loop, struct service *service, struct error *error)
{
    if (!timer_add(loop, &review_timer, on_review, service, error))
        return false;
    suspects_listen(wake);
    return true;
}
