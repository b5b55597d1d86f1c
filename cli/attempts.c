#include "cli/attempts.h"

#include "cli/ask.h"
#include "common/text.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <time.h>

struct fetch {
    json_t *rows;
    int64_t left;
};

static bool add_rows(const json_t *page, void *context)
{
    struct fetch *fetch = context;
    const json_t *rows = json_object_get(page, "attempts");
    for (size_t i = 0; i < json_array_size(rows) && fetch->left > 0; i++, fetch->left--)
        json_array_append(fetch->rows, json_array_get(rows, i));
    return fetch->left > 0;
}

enum exit_status attempts_fetch(struct query query, json_t *rows)
{
    struct fetch fetch = {rows, query.limit == UNSET ? INT64_MAX : query.limit};
    return ask_pages("attempts", query, add_rows, &fetch);
}

void attempt_from_row(const json_t *row, struct attempt *attempt)
{
    struct error checked_when_stored;
    row_report(row, &attempt->report, &checked_when_stored);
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

json_t *number_or_null(int64_t number)
{
    return number == UNSET ? json_null() : json_integer(number);
}

json_t *text_or_null(const char *text)
{
    return text[0] ? json_string(text) : json_null();
}

json_t *date_or_null(int64_t time_ms)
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
    json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(object);
}
