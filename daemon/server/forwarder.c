#include "daemon/server/forwarder.h"

#include "common/clock.h"
#include "common/hub_client.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/log.h"
#include "daemon/server/connections.h"
#include "daemon/server/loop.h"
#include "daemon/store/awaiting.h"
#include "daemon/store/outbox.h"

#include <string.h>

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS (4 * SECOND_MS)
/* So that the hub knows our release and our clock, and a refused report gets another chance. */
#define GREETING_INTERVAL_MS (10 * MINUTE_MS)

static struct {
    struct service *service;
    sd_event_source *timer;
    int failures;
    int64_t greet_at_ms;

    /* While the call runs, these are its thread's. */
    bool is_calling;
    struct task call;
    json_t *request;
    json_t *ids;
    json_t *answer;
    struct error error;
} forwarder;

/* Random, so that nodes do not come back in step. */
static int64_t pause_ms(int failures)
{
    int64_t most_ms = min64(LONGEST_PAUSE_MS, (int64_t)FIRST_PAUSE_MS << min64(failures, 8));
    return most_ms / 2 + steady_us() % (most_ms / 2);
}

static void on_commit(void)
{
    if (!forwarder.is_calling && forwarder.failures == 0)
        timer_set(forwarder.timer, 0);
}

static void call_hub(void *context)
{
    (void)context;
    forwarder.answer = hub_call(&forwarder.service->config, forwarder.request, FORWARD_DEADLINE_MS,
                                &forwarder.error);
}

/* Unless the hub says that it will complete a report, this node's own watcher does. */
static void hand_over(const json_t *object)
{
    struct job_identity job;
    struct error checked_when_stored;
    const char *cluster = json_string_value(json_object_get(forwarder.answer, "completes"));
    if (forwarder.service->forwards && cluster && json_object_get(object, "awaits_controller") &&
        fields_from_json(identity_fields, object, &job, &checked_when_stored) &&
        strcmp(job.cluster, cluster) == 0)
        awaiting_forget(forwarder.service->store, &job);
}

static bool settle(void)
{
    struct service *service = forwarder.service;
    const json_t *results = json_object_get(forwarder.answer, "stored");
    if (json_array_size(results) != json_array_size(forwarder.ids))
        return FAIL(&forwarder.error, "the hub's answer is not understood");
    connections_commit();
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (json_is_string(result))
            log_now_and_then("the hub refuses a report, which stays here: %s",
                             json_string_value(result));
        if (json_is_true(result))
            hand_over(json_array_get(json_object_get(forwarder.request, "reports"), i));
        outbox_settle(service->store, json_integer_value(json_array_get(forwarder.ids, i)),
                      json_is_true(result), &forwarder.error);
    }
    return service_commit(service, &forwarder.error);
}

static bool awaits_watcher(void)
{
    struct query any;
    fields_clear(query_fields, &any);
    return awaiting_find(forwarder.service->store, &any, INT64_MAX) != UNSET;
}

static void end_call(void *context)
{
    (void)context;
    bool is_done = forwarder.answer && settle();
    /* A hub that is away may be back too late to ask the controller. */
    if (forwarder.service->forwards)
        TEXT_COPY(forwarder.service->completes,
                  is_done ? json_string_value(json_object_get(forwarder.answer, "completes")) : "");
    if (is_done && !forwarder.service->completes[0] && awaits_watcher())
        forwarder.service->wake_watcher();
    if (!is_done && forwarder.failures == 0)
        log_line(LOG_ERR, "reports wait for the hub: %s", forwarder.error.text);
    if (is_done && forwarder.failures > 0)
        log_line(LOG_INFO, "the hub answers again");
    forwarder.failures = is_done ? 0 : forwarder.failures + 1;
    if (is_done && steady_ms() >= forwarder.greet_at_ms)
        forwarder.greet_at_ms = steady_ms() + GREETING_INTERVAL_MS;
    json_decref(forwarder.request);
    json_decref(forwarder.ids);
    json_decref(forwarder.answer);
    forwarder.is_calling = false;
    timer_set(forwarder.timer, is_done ? 0 : pause_ms(forwarder.failures));
}

static int on_due(sd_event_source *source, uint64_t time_us, void *context)
{
    (void)source;
    (void)time_us;
    struct service *service = context;
    bool greets = steady_ms() >= forwarder.greet_at_ms;
    json_t *reports = json_array();
    forwarder.is_calling = true;
    forwarder.ids = json_array();
    forwarder.answer = NULL;
    connections_commit();
    if (greets && forwarder.failures == 0) {
        outbox_forgive(service->store, &forwarder.error);
        service_commit(service, &forwarder.error);
    }
    bool is_read =
        outbox_peek(service->store, WIRE_BATCH_BYTES, reports, forwarder.ids, &forwarder.error);
    if (is_read && json_array_size(reports) == 0 && !greets) {
        json_decref(reports);
        json_decref(forwarder.ids);
        forwarder.is_calling = false;
        forwarder.failures = 0;
        timer_set(forwarder.timer, forwarder.greet_at_ms - steady_ms());
        return 0;
    }
    forwarder.request = hub_forward_request(reports);
    forwarder.call = (struct task){call_hub, end_call};
    if (is_read)
        offload(&forwarder.call);
    else
        end_call(NULL);
    return 0;
}

bool forwarder_start(sd_event *loop, struct service *service, struct error *error)
{
    forwarder.service = service;
    if (!timer_add(loop, &forwarder.timer, on_due, service, error))
        return false;
    service->after_commit = on_commit;
    outbox_begin(service->store, error);
    service_commit(service, error);
    return true;
}
