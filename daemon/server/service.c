#include "daemon/server/service.h"

#include "common/clock.h"
#include "common/munge.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/hub/node_versions.h"
#include "daemon/hub/start_slots.h"
#include "daemon/log.h"
#include "daemon/server/access.h"
#include "daemon/store/outbox.h"
#include "daemon/store/record.h"
#include "daemon/store/search.h"
#include "rules/verdict/diagnose.h"

#include <inttypes.h>
#include <string.h>

/* Where service_prepare() leaves each forwarded report as the text to store. */
#define TEXTS "report texts"

struct call {
    struct service *service;
    uid_t peer;
    json_t *request;
    struct error error;
};

static bool record(struct service *service, const struct report *report, const char *text,
                   bool *is_news, struct error *error)
{
    if (!record_report(service->store, report, text, is_news, error) ||
        (*is_news && service->forwards && !outbox_add(service->store, text, error)))
        return false;
    if (report->role == ROLE_ATTEMPT)
        start_slots_release(report->job.uid, report->job.job_id, steady_us());
    return true;
}

/* The hub does not log what nodes forward: their own logs have it. */
static bool record_and_log(struct service *service, const struct report *report,
                           const json_t *object, struct error *error)
{
    bool is_news;
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    if (!record(service, report, text, &is_news, error))
        return false;
    if (is_news && (report->role == ROLE_ATTEMPT || report->role == ROLE_PRESUMED)) {
        struct verdict verdict;
        diagnose(EVIDENCE_OF(report), &verdict);
        log_line(LOG_INFO, "job %s of uid %" PRId64 ", attempt %" PRId64 ": %s",
                 job_label(&report->job).text, report->job.uid,
                 max64(0, report->job.restart_count) + 1, reason_names[verdict.reason]);
    }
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
        bool is_news;
        const json_t *object = json_array_get(reports, i);
        bool is_good = report_from_json(object, &report, &call->error);
        const char *text =
            json_string_value(json_array_get(json_object_get(call->request, TEXTS), i));
        if (is_good && !record(call->service, &report, text, &is_news, &call->error))
            return NULL;
        json_array_append_new(results, is_good ? json_true() : json_string(call->error.text));
    }
    return json_pack("{s:O}", "stored", results);
}

static json_t *on_merge(struct call *call)
{
    struct report report;
    json_auto_t *heard = json_object();
    if (!report_from_json(json_object_get(call->request, "report"), &report, &call->error) ||
        !record_merge(call->service->store, &report, heard, &call->error))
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
    struct slot_request turn;
    if (!fields_from_json(slot_request_fields, call->request, &turn, &call->error))
        return NULL;
    int64_t wait_ms = start_slots_book(&turn, steady_us());
    return wait_ms == UNSET ? json_object() : json_pack("{s:I}", "wait_ms", (json_int_t)wait_ms);
}

static json_t *search(struct call *call,
                      json_t *(*run)(struct store *, const struct query *, struct error *))
{
    struct query query;
    if (!fields_from_json(query_fields, call->request, &query, &call->error))
        return NULL;
    bool sees_all = access_sees_all(&call->service->config, call->peer);
    if (!sees_all && query.uid != UNSET && query.uid != call->peer)
        return json_pack("{s:[], s:b}", "attempts", "denied", true);
    if (!sees_all)
        query.uid = call->peer;
    json_t *answer = run(call->service->store, &query, &call->error);
    access_hide_private(json_object_get(answer, "attempts"), call->peer);
    json_object_set_new(answer, "sees_all", json_boolean(sees_all));
    return answer;
}

static json_t *on_attempts(struct call *call)
{
    return search(call, search_attempts);
}

static json_t *on_summary(struct call *call)
{
    return search(call, search_summary);
}

static json_t *on_suggestion(struct call *call)
{
    return search(call, search_suggestion);
}

static json_t *on_status(struct call *call)
{
    const struct service *service = call->service;
    return json_pack("{s:s, s:I, s:I, s:I, s:b, s:o*}", "release", PACKAGE_VERSION, "time_ms",
                     (json_int_t)wall_ms(), "spooled",
                     (json_int_t)max64(0, spool_count(service->config.spool)), "unsent",
                     (json_int_t)max64(0, outbox_count(service->store)), "is_hub", service->is_hub,
                     "nodes", service->is_hub ? node_versions_summary() : NULL);
}

enum permission {
    ANYONE,
    ROOT,
    ROOT_WRITES
};

static const struct operation {
    const char *name;
    json_t *(*handle)(struct call *call);
    enum permission permission;
} operations[] = {
    {"status", on_status, ANYONE},      {"attempts", on_attempts, ANYONE},
    {"summary", on_summary, ANYONE},    {"suggestion", on_suggestion, ANYONE},
    {"report", on_report, ROOT_WRITES}, {"forward", on_forward, ROOT_WRITES},
    {"fold", on_merge, ROOT},           {"running", on_running, ROOT},
    {"turn", on_start_slot, ROOT},
};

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
    for (*found = operations; *found < operations + ARRAY_LENGTH(operations); ++*found)
        if (strcmp(name, (*found)->name) == 0)
            return (*found)->permission == ANYONE || call->peer == DAEMON_UID ||
                   FAIL(&call->error, "only root may send a %s",
                        (*found)->permission == ROOT_WRITES ? "report" : "message with that op");
    return FAIL(&call->error, "there is no op '%.60s'", name);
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
    /* After any failure too, as it is the commit that rolls back or renews the store. */
    return (struct reply){answer ? answer : service_refusal(call.error.text),
                          !answer || operation->permission == ROOT_WRITES};
}
