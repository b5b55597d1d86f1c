#include "daemon/server/service.h"

#include "common/text.h"
#include "common/wire.h"
#include "daemon/server/log.h"
#include "daemon/verdict/diagnose.h"

#include <inttypes.h>
#include <string.h>

static bool record(struct service *service, const struct report *report, struct error *error)
{
    struct verdict verdict;
    diagnose(report, &verdict);
    bool is_news;
    if (!store_put(service->store, report, &verdict, &is_news, error)) {
        log_line(LOG_ERR, "job %s is not stored: %s", report_job_label(report).text, error->text);
        return false;
    }
    if (is_news)
        log_line(LOG_INFO, "job %s of uid %" PRId64 ", attempt %" PRId64 ": %s",
                 report_job_label(report).text, report->uid, max64(0, report->restart_count) + 1,
                 reason_names[verdict.reason]);
    return true;
}

enum spool_outcome service_take_spooled(const char *path, const json_t *object, void *service)
{
    struct report report;
    struct error error;
    if (!report_from_json(object, &report, &error)) {
        log_line(LOG_ERR, "%s is set aside: %s", path, error.text);
        return SPOOL_UNUSABLE;
    }
    return record(service, &report, &error) ? SPOOL_TAKEN : SPOOL_LATER;
}

static json_t *on_report(struct service *service, uid_t peer, const json_t *request,
                         struct error *error)
{
    struct report report;
    bool stored = (peer == 0 || FAIL(error, "only root may send a report")) &&
                  report_from_json(json_object_get(request, "report"), &report, error) &&
                  record(service, &report, error);
    return stored ? json_pack("{s:b}", "stored", true) : NULL;
}

static json_t *on_attempts(struct service *service, uid_t peer, const json_t *request,
                           struct error *error)
{
    struct query query;
    if (!fields_from_json(query_fields, request, &query, error))
        return NULL;
    if (peer != 0 && query.uid != UNSET && query.uid != peer)
        return json_pack("{s:[], s:b}", "attempts", "denied", true);
    if (peer != 0)
        query.uid = peer;
    return json_pack("{s:o}", "attempts", store_find(service->store, &query, error));
}

static json_t *on_status(struct service *service, uid_t peer, const json_t *request,
                         struct error *error)
{
    (void)peer;
    (void)request;
    (void)error;
    return json_pack("{s:s, s:I}", "release", PACKAGE_VERSION, "spooled",
                     (json_int_t)max64(0, spool_count(service->config.spool)));
}

static const struct {
    const char *name;
    json_t *(*handle)(struct service *service, uid_t peer, const json_t *request,
                      struct error *error);
} operations[] = {
    {"report", on_report},
    {"attempts", on_attempts},
    {"status", on_status},
};

static json_t *dispatch(struct service *service, uid_t peer, json_t *request, struct error *error)
{
    json_int_t version = 0;
    const char *name = NULL;
    if (json_unpack(request, "{s:I, s:s}", "version", &version, "op", &name) < 0) {
        error_set(error, "a message is an object with a number 'version' and a text 'op'");
        return NULL;
    }
    if (version != WIRE_VERSION) {
        error_set(error, "message version %lld is not known; this daemon speaks version %d",
                  version, WIRE_VERSION);
        return NULL;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(operations); i++)
        if (strcmp(name, operations[i].name) == 0)
            return operations[i].handle(service, peer, request, error);
    error_set(error, "there is no op '%.60s'", name);
    return NULL;
}

json_t *service_refusal(const char *message)
{
    char text[sizeof(struct error)];
    TEXT_COPY(text, message);
    return json_pack("{s:s}", "error", text);
}

json_t *service_answer(struct service *service, uid_t peer, const char *line, size_t length)
{
    json_error_t syntax;
    struct error error = {"out of memory"};
    json_auto_t *request = json_loadb(line, length, JSON_REJECT_DUPLICATES, &syntax);
    if (!request)
        error_set(&error, "the message is not JSON: %s", syntax.text);
    json_t *answer = request ? dispatch(service, peer, request, &error) : NULL;
    return answer ? answer : service_refusal(error.text);
}
