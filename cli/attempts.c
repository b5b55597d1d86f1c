#include "cli/attempts.h"

#include "cli/ask.h"
#include "common/text.h"
#include "rules/costs.h"
#include "rules/efficiency.h"
#include "rules/slices.h"
#include "rules/would_have.h"

#include <glib.h>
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

int64_t attempt_peak_mb(const struct report *report)
{
    return report->usage.peak_kb > 0 ? divide_up(report->usage.peak_kb, KIB) : UNSET;
}

int64_t attempt_time_limit_s(const struct report *report)
{
    return report->request.time_limit_s > 0 ? report->request.time_limit_s : UNSET;
}

const char *user_name(int64_t uid)
{
    static char name[256];
    static int64_t named_uid = UNSET;
    if (uid != named_uid) {
        const struct passwd *entry = getpwuid((uid_t)uid);
        TEXT_COPY(name, entry ? entry->pw_name : NULL);
        if (!entry)
            TEXT_APPEND(name, "%" PRId64, uid);
        named_uid = uid;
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
    struct ask_text ask = ask_format(&attempt->verdict.ask);
    if (ask.text[0])
        TEXT_APPEND(advice, "%s" ADVICE_ASK "%s", advice[0] ? " " : "", ask.text);
    const struct member members[] = {
        {"job", json_string(job_label(&attempt->report.job).text)},
        {"name", text_or_null(attempt->report.job.name)},
        {"user", json_string(user_name(attempt->report.job.uid))},
        {"key", text_or_null(attempt->report.policy.retry_key)},
        {"reason", json_string(reason_names[attempt->verdict.reason])},
        {"advice", text_or_null(advice)},
        {"ask", text_or_null(ask.text)},
    };
    return object_of(members, ARRAY_LENGTH(members));
}

json_t *attempt_json(const struct attempt *attempt)
{
    const struct report *report = &attempt->report;
    const struct verdict *verdict = &attempt->verdict;
    bool was_refused = verdict->hint == HINT_REFUSED_ALLOCATION;
    int64_t refused_kb =
        was_refused ? max64(report->usage.refused_kb, report->output.asked_kb) : UNSET;
    struct efficiency efficiency = efficiency_of(report);
    const struct member members[] = {
        {"attempt", json_integer(attempt_number(&report->job))},
        {"reason", json_string(reason_names[verdict->reason])},
        {"confidence", json_string(verdict_confidence(verdict))},
        {"hint", text_or_null(hints[verdict->hint].name)},
        {"evidence", verdict_evidence_json(verdict)},
        {"quoted", verdict_quoted_json(verdict)},
        {"changed", changes_to_json(&report->changes)},
        {"nodes",
         text_or_null(report->request.nodes[0] ? report->request.nodes : report->job.node)},
        {"start", date_or_null(report->job.start_ms)},
        {"end", date_or_null(report->outcome.end_ms)},
        {"exit_code", number_or_null(report->outcome.exit_code)},
        {"signal", number_or_null(report->outcome.signal)},
        {"mem_mb", number_or_null(report->request.mem_mb)},
        {"guard_mb", number_or_null(report->request.guard_mb)},
        {"guard", text_or_null(report->request.guard_mb == UNSET
                                   ? ""
                                   : guard_mode_names[report->request.guard_mode])},
        {"peak_mem_mb", number_or_null(attempt_peak_mb(report))},
        {"refused_mb", number_or_null(refused_kb == UNSET ? UNSET : max64(1, refused_kb / KIB))},
        {"cpus", number_or_null(report->request.cpus)},
        {"time_limit_s", number_or_null(attempt_time_limit_s(report))},
        {"extended_s", json_integer(max64(0, report->outcome.extended_s))},
        {"elapsed_s", number_or_null(report->outcome.elapsed_s)},
        {"jitter_ms", number_or_null(report->request.jitter_ms)},
        {"action", text_or_null(action_summary(&report->action).text)},
        {"retried", json_boolean(action_has_requeued(&report->action))},
        {"cpu_s", number_or_null(cpu_seconds(report))},
        {"account", text_or_null(report->request.account)},
        {"partition", text_or_null(report->request.place.partition)},
        {"gpus", number_or_null(gpu_count(&report->usage.gpu))},
        {"gpu_percent", number_or_null(gpu_percent(&report->usage.gpu))},
        {"peak_gpu_mem_mb", number_or_null(report->usage.gpu.peak_mb)},
        {"checkpoint", date_or_null(checkpoint_time_ms(EVIDENCE_OF(report)))},
        {"mem_percent", number_or_null(efficiency_percent(&efficiency, RESOURCE_MEM))},
        {"cpu_percent", number_or_null(efficiency_percent(&efficiency, RESOURCE_CPUS))},
        {"time_percent", number_or_null(efficiency_percent(&efficiency, RESOURCE_TIME))},
        {"set_aside", path_list_to_json(&report->files.set_aside)},
        {"left_changed", path_list_to_json(&report->files.left_changed)},
        {"would_have",
         report->observed.is_observed == 1 ? would_have_sentences(report) : json_null()},
    };
    return object_of(members, ARRAY_LENGTH(members));
}

double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

void print_json(json_t *object)
{
    json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(object);
}

char *words_for_shell(const json_t *words)
{
    GString *line = g_string_new("");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        bool is_plain = g_regex_match_simple("^[\\w%+,./:=@-]+$", word, 0, 0);
        g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", i ? " " : "", text_defang(quoted));
    }
    return g_string_free(line, FALSE);
}

void print_words(const json_t *words)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        AUTO_FREE char *word = strdup(json_string_value(json_array_get(words, i)));
        printf("%s%s", i ? " " : "", word ? text_defang(word) : "");
    }
    putchar('\n');
}
