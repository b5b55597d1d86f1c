#include "daemon/verbs/attempts.h"

#include "common/text.h"
#include "common/wire.h"
#include "daemon/config.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <time.h>

#define ANSWER_DEADLINE_MS (5 * SECOND_MS)

enum exit_status attempts_fetch(struct query query, json_t *rows)
{
    static struct config config;
    if (!config.socket[0])
        config_load(config_path(), &config, NULL);
    for (;;) {
        struct error error;
        json_auto_t *request = query_to_request(&query);
        json_auto_t *answer = wire_call(config.socket, request, ANSWER_DEADLINE_MS, &error);
        if (!answer)
            return complain(EXIT_UNREACHABLE, "%s", error.text);
        if (json_is_true(json_object_get(answer, "denied")))
            return complain(EXIT_NO_SUCH_JOB, "you can see only your own jobs");
        json_t *page = json_object_get(answer, "attempts");
        json_array_extend(rows, page);
        if (json_array_size(page) < QUERY_PAGE || query.limit == QUERY_PAGE)
            return EXIT_ANSWERED;
        if (query.limit != UNSET)
            query.limit -= QUERY_PAGE;
        const json_t *last = json_array_get(page, QUERY_PAGE - 1);
        query.before_end_ms = json_integer_value(json_object_get(last, "end_ms"));
        query.before_id = json_integer_value(json_object_get(last, "id"));
    }
}

void attempt_from_row(const json_t *row, struct attempt *attempt)
{
    struct error checked_when_stored;
    report_from_json(json_object_get(row, "report"), &attempt->report, &checked_when_stored);
    verdict_from_json(json_object_get(row, "verdict"), &attempt->verdict);
}

int64_t attempt_number(const struct report *report)
{
    return max64(0, report->restart_count) + 1;
}

int64_t attempt_peak_mb(const struct report *report)
{
    return report->peak_kb > 0 ? divide_up(report->peak_kb, KIB) : UNSET;
}

int64_t attempt_time_limit_s(const struct report *report)
{
    return report->time_limit_s > 0 ? report->time_limit_s : UNSET;
}

const char *attempt_user(const struct report *report)
{
    static char name[256];
    static int64_t named_uid = UNSET;
    if (report->uid != named_uid) {
        const struct passwd *entry = getpwuid((uid_t)report->uid);
        TEXT_COPY(name, entry ? entry->pw_name : NULL);
        if (!entry)
            TEXT_APPEND(name, "%" PRId64, report->uid);
        named_uid = report->uid;
    }
    return name;
}

static json_t *number_or_null(int64_t number)
{
    return number == UNSET ? json_null() : json_integer(number);
}

static json_t *text_or_null(const char *text)
{
    return text[0] ? json_string(text) : json_null();
}

static json_t *date_or_null(int64_t time_ms)
{
    time_t seconds = time_ms / SECOND_MS;
    struct tm utc;
    char text[40] = "";
    if (time_ms != UNSET && gmtime_r(&seconds, &utc))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return text_or_null(text);
}

struct member {
    const char *key;
    json_t *value;
};

static json_t *object_of(const struct member *members, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

json_t *attempt_job_json(const struct attempt *attempt)
{
    char advice[2 * SENTENCE_SIZE];
    TEXT_COPY(advice, attempt->verdict.advice);
    if (attempt->verdict.ask[0])
        TEXT_APPEND(advice, "%s" ADVICE_ASK "%s", advice[0] ? " " : "", attempt->verdict.ask);
    const struct member members[] = {
        {"job", json_string(report_job_label(&attempt->report).text)},
        {"name", text_or_null(attempt->report.name)},
        {"user", json_string(attempt_user(&attempt->report))},
        {"key", text_or_null(attempt->report.retry_key)},
        {"reason", json_string(reason_names[attempt->verdict.reason])},
        {"advice", text_or_null(advice)},
        {"ask", text_or_null(attempt->verdict.ask)},
    };
    return object_of(members, ARRAY_LENGTH(members));
}

json_t *attempt_json(const struct attempt *attempt)
{
    const struct report *report = &attempt->report;
    const struct verdict *verdict = &attempt->verdict;
    bool was_refused = strcmp(verdict->hint, "refused-allocation") == 0;
    int64_t refused_kb = was_refused ? max64(report->refused_kb, report->output_asked_kb) : UNSET;
    const struct member members[] = {
        {"attempt", json_integer(attempt_number(report))},
        {"reason", json_string(reason_names[verdict->reason])},
        {"confidence", json_string(verdict_confidence(verdict))},
        {"hint", text_or_null(verdict->hint)},
        {"evidence", verdict_evidence_json(verdict)},
        {"nodes", text_or_null(report->nodes[0] ? report->nodes : report->node)},
        {"start", date_or_null(report->start_ms)},
        {"end", date_or_null(report->end_ms)},
        {"exit_code", number_or_null(report->exit_code)},
        {"signal", number_or_null(report->signal)},
        {"mem_mb", number_or_null(report->mem_mb)},
        {"guard_mb", number_or_null(report->guard_mb)},
        {"peak_mem_mb", number_or_null(attempt_peak_mb(report))},
        {"refused_mb", number_or_null(refused_kb == UNSET ? UNSET : max64(1, refused_kb / KIB))},
        {"cpus", number_or_null(report->cpus)},
        {"time_limit_s", number_or_null(attempt_time_limit_s(report))},
        {"elapsed_s", number_or_null(report->elapsed_s)},
        {"jitter_ms", number_or_null(report->jitter_ms)},
        {"action", text_or_null(report->action.text)},
        {"retried", json_boolean(action_has_requeued(&report->action))},
    };
    return object_of(members, ARRAY_LENGTH(members));
}

void print_json(json_t *object)
{
    json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(object);
}
