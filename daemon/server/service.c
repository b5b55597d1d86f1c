#include "daemon/server/service.h"

#include "common/clock.h"
#include "common/munge.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/history.h"
#include "daemon/hub/node_versions.h"
#include "daemon/hub/start_slots.h"
#include "daemon/hub/suspects.h"
#include "daemon/log.h"
#include "daemon/server/access.h"
#include "daemon/store/awaiting.h"
#include "daemon/store/event_queue.h"
#include "daemon/store/node_table.h"
#include "daemon/store/outbox.h"
#include "daemon/store/record.h"
#include "daemon/store/search.h"

#include <inttypes.h>
#include <string.h>

/* Where service_prepare() leaves each forwarded report as the text to store. */
#define TEXTS "report texts"
/* Where an early search notes the last report that it waits for, so that it waits for no newer. */
#define AWAITED_ID "awaited id"

#define FIRST_PROGRESS_MS MINUTE_MS
#define BACKLOG_REPORTS 500

struct call {
    struct service *service;
    uid_t peer;
    json_t *request;
    struct error error;
    bool is_early;
};

static bool record(struct service *service, struct history_entry *entry, struct error *error)
{
    /* While the hub is away, a long job's later words on its progress would only pile up. */
    bool is_needless = entry->report->role == ROLE_RUNNING && service->forwards &&
                       entry->report->usage.timeline.length_ms > FIRST_PROGRESS_MS &&
                       outbox_count(service->store) > BACKLOG_REPORTS;
    entry->makes_events = service->config.on_event[0] && !service->forwards;
    if (!history_add(service->store, entry, error) ||
        (entry->is_news && service->forwards && !is_needless &&
         !outbox_add(service->store, entry->text, error)))
        return false;
    if (entry->is_news && entry->report->role != ROLE_RUNNING && !service->forwards)
        suspects_note(service->store, entry->report);
    if (entry->report->role == ROLE_ATTEMPT)
        start_slots_release(entry->report->job.uid, entry->report->job.job_id, steady_us());
    return true;
}

/* The hub does not log what nodes forward: their own logs have it. */
static bool record_and_log(struct service *service, const struct report *report,
                           const json_t *object, struct error *error)
{
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    struct history_entry entry = {report, text};
    if (!record(service, &entry, error))
        return false;
    if (entry.is_news && (report->role == ROLE_ATTEMPT || report->role == ROLE_PRESUMED))
        log_line(LOG_INFO, "job %s of uid %" PRId64 ", attempt %" PRId64 ": %s",
                 job_label(&report->job).text, report->job.uid, attempt_number(&report->job),
                 reason_names[entry.reason]);
    return true;
}

bool service_commit(struct service *service, struct error *error)
{
    bool is_stored = store_commit(service->store, error);
    if (!is_stored)
        log_now_and_then("reports are not stored, and wait in the spool or on their nodes: %s",
                         error->text);
    store_renew(service->store);
    if (is_stored && service->after_commit)
        service->after_commit();
    return is_stored;
}

bool service_record(struct service *service, const json_t *object, struct error *error)
{
    struct report report;
    if (!report_from_json(object, &report, error))
        return false;
    bool is_written = record_and_log(service, &report, object, error);
    return service_commit(service, error) && is_written;
}

enum spool_outcome service_take_spooled(const char *path, const json_t *object, void *service)
{
    struct report report;
    struct error error;
    if (!report_from_json(object, &report, &error)) {
        log_line(LOG_ERR, "%s is set aside: %s", path, error.text);
        return SPOOL_UNUSABLE;
    }
    return service_record(service, object, &error) ? SPOOL_TAKEN : SPOOL_LATER;
}

static json_t *on_report(struct call *call)
{
    struct report report;
    const json_t *object = json_object_get(call->request, "report");
    bool stored = report_from_json(object, &report, &call->error) &&
                  record_and_log(call->service, &report, object, &call->error);
    return stored ? json_pack("{s:b}", "stored", true) : NULL;
}

/* Unless the controller's word can be fetched in time, the job's agent must fetch it. */
static json_t *on_success(struct call *call)
{
    const char *cluster =
        json_string_value(json_object_get(json_object_get(call->request, "report"), "cluster"));
    return cluster && *cluster && strcmp(cluster, call->service->completes) == 0
               ? on_report(call)
               : json_pack("{s:b}", "stored", false);
}

static json_t *on_awaiting(struct call *call)
{
    struct service *service = call->service;
    const char *completes = "";
    json_int_t after_id = 0;
    json_unpack(call->request, "{s?s, s?I}", "completes", &completes, "after_id", &after_id);
    if (!service->forwards)
        TEXT_COPY(service->completes, completes);
    return json_pack("{s:o, s:b}", "awaiting",
                     awaiting_page(service->store, after_id, &call->error), "is_hub",
                     service->is_hub);
}

void service_prepare(json_t *request)
{
    const json_t *reports = json_object_get(request, "reports");
    json_t *texts = json_array();
    for (size_t i = 0; i < json_array_size(reports); i++) {
        AUTO_FREE char *text = json_dumps(json_array_get(reports, i), JSON_COMPACT);
        json_array_append_new(texts, json_string_nocheck(text ? text : ""));
    }
    json_object_set_new(request, TEXTS, texts);
}

static json_t *on_forward(struct call *call)
{
    const json_t *reports = json_object_get(call->request, "reports");
    json_auto_t *results = json_array();
    node_versions_note(call->request);
    for (size_t i = 0; i < json_array_size(reports); i++) {
        struct report report;
        const json_t *object = json_array_get(reports, i);
        bool is_good = report_from_json(object, &report, &call->error);
        const char *text =
            json_string_value(json_array_get(json_object_get(call->request, TEXTS), i));
        if (is_good && !record(call->service, &(struct history_entry){&report, text}, &call->error))
            return NULL;
        json_array_append_new(results, is_good ? json_true() : json_string(call->error.text));
    }
    return json_pack("{s:O, s:s}", "stored", results, "completes", call->service->completes);
}

static json_t *on_merge(struct call *call)
{
    struct report report;
    json_t *object = json_object_get(call->request, "report");
    json_auto_t *heard = json_object();
    if (!report_from_json(object, &report, &call->error) ||
        !history_merge(call->service->store, &report, heard, &call->error))
        return NULL;
    return json_pack("{s:o, s:O}", "report", report_to_json(&report), "heard", heard);
}

static json_t *on_running(struct call *call)
{
    const char *node = "";
    json_int_t after_id = 0;
    json_unpack(call->request, "{s?s, s?I}", "node", &node, "after_id", &after_id);
    return json_pack("{s:o}", "running",
                     record_running(call->service->store, node, after_id, &call->error));
}

static json_t *on_start_slot(struct call *call)
{
    struct slot_request slot;
    if (!fields_from_json(slot_request_fields, call->request, &slot, &call->error))
        return NULL;
    int64_t wait_ms = start_slots_book(&slot, steady_us());
    return wait_ms == UNSET ? json_object() : json_pack("{s:I}", "wait_ms", (json_int_t)wait_ms);
}

/* The first page of a search waits for the watcher to complete what it might find. */
static bool awaits_watcher(struct call *call, const struct query *query)
{
    const struct service *service = call->service;
    if (query->before_id != UNSET || !service->completes[0])
        return false;
    const json_t *noted = json_object_get(call->request, AWAITED_ID);
    int64_t id =
        awaiting_find(service->store, query, noted ? json_integer_value(noted) : INT64_MAX);
    if (id == UNSET)
        return false;
    json_object_set_new(call->request, AWAITED_ID, json_integer(id));
    service->wake_watcher();
    return true;
}

void service_insist(json_t *request)
{
    json_object_set_new(request, "as_is", json_integer(1));
}

static json_t *search(struct call *call,
                      json_t *(*run)(struct store *, const struct query *, struct error *))
{
    struct query query;
    if (!fields_from_json(query_fields, call->request, &query, &call->error))
        return NULL;
    struct access access =
        access_of(&call->service->config, call->peer, call->service->wake_early_requests);
    bool sees_all = access.sees_all;
    bool is_denied = !sees_all && query.uid != UNSET && query.uid != call->peer;
    if (!sees_all)
        query.uid = call->peer;
    call->is_early =
        query.as_is != 1 && (!access.is_sure || (!is_denied && awaits_watcher(call, &query)));
    if (call->is_early)
        return NULL;
    if (is_denied)
        return json_pack("{s:[], s:b}", "attempts", "denied", true);
    json_t *answer = run(call->service->store, &query, &call->error);
    access_hide_private(answer, call->peer, access);
    json_object_set_new(answer, "sees_all", json_boolean(sees_all));
    return answer;
}

static json_t *on_attempts(struct call *call)
{
    return search(call, search_attempts);
}

static json_t *on_briefs(struct call *call)
{
    return search(call, search_briefs);
}

static json_t *on_progress(struct call *call)
{
    return search(call, search_progress);
}

static json_t *on_summary(struct call *call)
{
    return search(call, search_summary);
}

static json_t *on_suggestion(struct call *call)
{
    return search(call, search_suggestion);
}

static json_t *on_nodes(struct call *call)
{
    struct service *service = call->service;
    struct access access = access_of(&service->config, call->peer, service->wake_early_requests);
    call->is_early = !access.is_sure && !json_object_get(call->request, "as_is");
    if (call->is_early)
        return NULL;
    json_auto_t *rows = service->forwards
                            ? json_array()
                            : suspects_rank(service->store, access.sees_all ? UNSET : call->peer);
    json_auto_t *out = node_table_out_of_service(service->store);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *node = json_string_value(json_object_get(row, "node"));
        json_object_set_new(row, "out_of_service", json_boolean(json_object_get(out, node)));
    }
    return store_succeeded(service->store, &call->error)
               ? json_pack("{s:O, s:O, s:b}", "nodes", rows, "out_of_service", out, "sees_all",
                           access.sees_all)
               : NULL;
}

static json_t *on_node_state(struct call *call)
{
    const char *node;
    int is_in_service;
    if (json_unpack(call->request, "{s:s, s:b}", "node", &node, "in_service", &is_in_service) < 0) {
        error_set(&call->error,
                  "set-node-state needs a text 'node' and a truth value 'in_service'");
        return NULL;
    }
    if (is_in_service) {
        suspects_start_afresh(call->service->store, node);
        log_line(LOG_INFO, "node %s is back in service, and the evidence against it is cleared",
                 node);
    } else {
        node_table_take_out(call->service->store, node);
    }
    return json_object();
}

static json_t *on_events(struct call *call)
{
    struct store *store = call->service->store;
    const char *word = "";
    json_int_t id = 0;
    json_unpack(call->request, "{s?s, s?I}", "outcome", &word, "id", &id);
    int outcome = TEXT_FIND(word, event_outcome_names);
    if (outcome >= 0)
        event_queue_settle(store, id, (enum event_outcome)outcome, wall_ms());
    return json_pack("{s:o?, s:b}", "next", event_queue_next(store, wall_ms()), "forwards",
                     call->service->forwards);
}

static json_t *on_status(struct call *call)
{
    const struct service *service = call->service;
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:b, s:s*, s:o*}", "release", PACKAGE_VERSION, "time_ms",
        (json_int_t)wall_ms(), "spooled", (json_int_t)max64(0, spool_count(service->config.spool)),
        "unsent", (json_int_t)max64(0, outbox_count(service->store)), "is_hub", service->is_hub,
        "why_root", call->peer == 0 && service->why_root.text[0] ? service->why_root.text : NULL,
        "nodes", service->is_hub ? node_versions_summary() : NULL);
}

enum permission {
    PUBLIC,
    PRIVATE, /* for root, from a program of this very release */
    PRIVATE_WRITE
};

static const struct operation {
    const char *name;
    json_t *(*handle)(struct call *call);
    enum permission permission;
} operations[] = {
    {"status", on_status, PUBLIC},
    {"attempts", on_attempts, PUBLIC},
    {"summary", on_summary, PUBLIC},
    {"suggestion", on_suggestion, PUBLIC},
    {"briefs", on_briefs, PUBLIC},
    {"progress", on_progress, PUBLIC},
    {"nodes", on_nodes, PUBLIC},
    {"store-report", on_report, PRIVATE_WRITE},
    {"store-success", on_success, PRIVATE_WRITE},
    {"store-batch", on_forward, PRIVATE_WRITE},
    {"merge-node-records", on_merge, PRIVATE},
    {"list-running", on_running, PRIVATE},
    {"list-awaiting", on_awaiting, PRIVATE},
    {"book-start", on_start_slot, PRIVATE},
    {"set-node-state", on_node_state, PRIVATE_WRITE},
    {"next-event", on_events, PRIVATE_WRITE},
};

static bool is_of_this_release(struct call *call)
{
    const char *release = json_string_value(json_object_get(call->request, "release"));
    if (release && strcmp(release, PACKAGE_VERSION) == 0)
        return true;
    node_versions_note(call->request);
    return FAIL(&call->error,
                "this daemon has release " PACKAGE_VERSION
                ", and the sender has %.40s. Give both the same",
                release ? release : "another");
}

static bool find_operation(struct call *call, const struct operation **found)
{
    json_int_t version = 0;
    const char *name = NULL;
    if (json_unpack(call->request, "{s:I, s:s}", "version", &version, "op", &name) < 0)
        return FAIL(&call->error, "a message is an object with a number 'version' and a text 'op'");
    if (version != WIRE_VERSION)
        return FAIL(&call->error,
                    "message version %lld is not known; this daemon speaks version %d", version,
                    WIRE_VERSION);
    *found = operations;
    while (*found < operations + ARRAY_LENGTH(operations) && strcmp(name, (*found)->name) != 0)
        ++*found;
    bool is_known = *found < operations + ARRAY_LENGTH(operations);
    if (is_known && (*found)->permission == PUBLIC)
        return true;
    if (is_known && call->peer != DAEMON_UID)
        return FAIL(&call->error, "only root may send a %s",
                    (*found)->permission == PRIVATE_WRITE ? "report" : "message with that op");
    /* Another release may have ops that this one lacks. */
    bool is_private =
        is_known || (call->peer == DAEMON_UID && json_object_get(call->request, "release"));
    return (!is_private || is_of_this_release(call)) &&
           (is_known || FAIL(&call->error, "there is no op '%.60s'", name));
}

json_t *service_refusal(const char *message)
{
    char text[sizeof(struct error)];
    TEXT_COPY(text, message);
    return json_pack("{s:s}", "error", text);
}

struct reply service_answer(struct service *service, uid_t peer, json_t *request)
{
    struct call call = {service, peer, request, {"out of memory"}};
    const struct operation *operation;
    if (!find_operation(&call, &operation))
        return (struct reply){service_refusal(call.error.text), false};
    json_t *answer = operation->handle(&call);
    if (call.is_early)
        return (struct reply){.is_early = true};
    /* After any failure too, as it is the commit that rolls back or renews the store. */
    return (struct reply){answer ? answer : service_refusal(call.error.text),
                          !answer || operation->permission == PRIVATE_WRITE};
}
