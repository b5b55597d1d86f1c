/* retryd history: lists attempts. */
#include "cli/filters.h"
#include "cli/jobs.h"
#include "cli/table.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/efficiency.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define DEFAULT_TEXT_LIMIT 50

static json_t *flat_json(const struct attempt *attempt)
{
    json_t *object = attempt_job_json(attempt);
    json_object_update_new(object, attempt_json(attempt));
    return object;
}

static const char *const parsable_columns[] = {
    "job",   "attempt",      "name",      "user",      "reason",      "confidence",  "hint",
    "nodes", "start",        "end",       "exit_code", "signal",      "mem_mb",      "peak_mem_mb",
    "cpus",  "time_limit_s", "elapsed_s", "jitter_ms", "mem_percent", "cpu_percent", "time_percent",
};

/* The last of those come only with --efficiency. */
#define EFFICIENCY_COLUMNS 3
static bool shows_efficiency;

static void add_parsable_row(struct table *table, const struct attempt *attempt)
{
    json_auto_t *object = attempt ? flat_json(attempt) : NULL;
    size_t count = ARRAY_LENGTH(parsable_columns) - (shows_efficiency ? 0 : EFFICIENCY_COLUMNS);
    table_row(table, NULL);
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_object_get(object, parsable_columns[i]);
        if (!attempt)
            table_cell(table, "%s", parsable_columns[i]);
        else if (json_is_integer(value))
            table_cell(table, "%lld", json_integer_value(value));
        else
            table_cell(table, "%s", json_is_string(value) ? json_string_value(value) : "");
    }
}

static void add_text_row(struct table *table, const struct attempt *attempt)
{
    if (!attempt) {
        table_row(table, "job", "#", "user", "reason", "node", "ended", "ran", "memory", "peak",
                  "name", NULL);
        return;
    }
    const struct report *report = &attempt->report;
    char number[24];
    char ended[32] = "-";
    time_t end = report->outcome.end_ms / SECOND_MS;
    struct tm local;
    snprintf(number, sizeof number, "%" PRId64, attempt_number(&report->job));
    if (report->outcome.end_ms != UNSET && localtime_r(&end, &local))
        strftime(ended, sizeof ended, "%Y-%m-%d %H:%M", &local);
    table_row(table, job_label(&report->job).text, number, user_name(report->job.uid),
              reason_names[attempt->verdict.reason], blamed_node(EVIDENCE_OF(report)), ended,
              format_clock(report->outcome.elapsed_s).text,
              format_size(report->request.mem_mb).text, format_size(attempt_peak_mb(report)).text,
              report->job.name, NULL);
}

static void add_efficiency_row(struct table *table, const struct attempt *attempt)
{
    static const enum resource order[] = {RESOURCE_MEM, RESOURCE_CPUS, RESOURCE_TIME};
    if (!attempt) {
        table_row(table, "job", "#", "reason", "memory", "used", "CPUs", "used", "time", "used",
                  "name", NULL);
        return;
    }
    const struct report *report = &attempt->report;
    struct efficiency efficiency = efficiency_of(report);
    table_row(table, job_label(&report->job).text, NULL);
    table_cell(table, "%" PRId64, attempt_number(&report->job));
    table_cell(table, "%s", reason_names[attempt->verdict.reason]);
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++) {
        table_cell(table, "%s", efficiency_format(order[i], efficiency.asked[order[i]]).text);
        table_cell(table, "%s",
                   format_percent(efficiency_is_telling(&efficiency, order[i])
                                      ? efficiency_percent(&efficiency, order[i])
                                      : UNSET)
                       .text);
    }
    table_cell(table, "%s", report->job.name);
}

static void print_rows(const json_t *rows, int form)
{
    struct table table = {0};
    void (*add_row)(struct table *, const struct attempt *) = form == 'p' ? add_parsable_row
                                                              : shows_efficiency
                                                                  ? add_efficiency_row
                                                                  : add_text_row;
    if (form != 'j')
        add_row(&table, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct attempt attempt;
        attempt_from_row(json_array_get(rows, i), &attempt);
        if (form == 'j')
            print_json(flat_json(&attempt));
        else
            add_row(&table, &attempt);
    }
    if (form == 'p')
        table_print_parsable(&table);
    else
        table_print(&table, "");
}

static int compare_ends(const void *left, const void *right)
{
    static const char *const keys[] = {"end_ms", "id"};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        json_int_t a = json_integer_value(json_object_get(*(json_t *const *)left, keys[i]));
        json_int_t b = json_integer_value(json_object_get(*(json_t *const *)right, keys[i]));
        if (a != b)
            return a > b ? -1 : 1;
    }
    return 0;
}

/* Newest first over all of the jobs, and each attempt once. */
static enum exit_status fetch_named(const struct job_names *names, struct query query, json_t *rows)
{
    json_auto_t *found = json_array();
    enum exit_status status = EXIT_ANSWERED;
    for (size_t i = 0; i < names->count && status == EXIT_ANSWERED; i++)
        status = jobs_fetch_rows(&names->names[i], query, found);
    size_t count = json_array_size(found);
    AUTO_FREE void **order = calloc(count + 1, sizeof *order);
    if (!order)
        return complain(EXIT_UNREACHABLE, "%m");
    for (size_t i = 0; i < count; i++)
        order[i] = json_array_get(found, i);
    qsort(order, count, sizeof *order, compare_ends);
    for (size_t i = 0; i < count && (int64_t)json_array_size(rows) != query.limit; i++)
        if (i == 0 || compare_ends(&order[i - 1], &order[i]) != 0)
            json_array_append(rows, order[i]);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"user", required_argument, NULL, FILTER_USER},
        {"name", required_argument, NULL, FILTER_NAME},
        {"reason", required_argument, NULL, FILTER_REASON},
        {"node", required_argument, NULL, FILTER_NODE},
        {"since", required_argument, NULL, FILTER_SINCE},
        {"limit", required_argument, NULL, FILTER_LIMIT},
        {"key", required_argument, NULL, FILTER_KEY},
        {"failed", no_argument, NULL, 'f'},
        {"efficiency", no_argument, NULL, 'e'},
        {"json", no_argument, NULL, 'j'},
        {"parsable", no_argument, NULL, 'p'},
        HELP_OPTION,
        {NULL},
    };
    struct query query;
    struct error error;
    int form = 0;
    fields_clear(query_fields, &query);
    for (int option; (option = next_option(&history_verb, argc, argv, options)) != -1;) {
        bool is_form = option == 'j' || option == 'p';
        if (is_form && form && form != option)
            return complain(EXIT_USAGE, "choose one of --json and --parsable");
        if (is_form)
            form = option;
        else if (option == 'e')
            shows_efficiency = true;
        else if (option == 'f')
            query.is_failure = 1;
        else if (!filter_set((enum filter)option, optarg, &query, &error))
            return complain(EXIT_USAGE, "%s", error.text);
    }
    AUTO_JOB_NAMES struct job_names names = jobs_from_arguments(argc - optind, argv + optind);

    bool is_cut_short = !form && query.limit == UNSET && names.count == 0;
    if (is_cut_short)
        query.limit = DEFAULT_TEXT_LIMIT + 1;
    json_auto_t *rows = json_array();
    enum exit_status status =
        names.count > 0 ? fetch_named(&names, query, rows) : attempts_fetch(query, rows);
    if (status != EXIT_ANSWERED)
        return status;
    is_cut_short = is_cut_short && json_array_remove(rows, DEFAULT_TEXT_LIMIT) == 0;
    if (!form && json_array_size(rows) == 0)
        return complain(status, "no such attempt has ended");
    print_rows(rows, form);
    if (is_cut_short)
        complain(status, "these are the latest %d; --limit shows more", DEFAULT_TEXT_LIMIT);
    return status;
}

const struct verb history_verb = {
    "history",
    "list attempts",
    "Usage: retryd history [JOB]... [FILTER]... [--efficiency] [--json | --parsable]\n"
    "Lists your attempts, or those of the jobs named, newest first. Admins see everyone's.\n\n"
    "  --user USER      of this user\n"
    "  --name NAME      with this job name\n"
    "  --key KEY        with this --retry-key\n"
    "  --reason REASON  that ended for this reason, such as OOM or TIMEOUT\n"
    "  --failed         that failed, for any reason\n"
    "  --node NODE      on this node\n"
    "  --since TIME     that ended since 2h, 3d, today or 2026-03-01T14:30\n"
    "  --limit N        at most N (default: 50 in the table with no JOB, and otherwise all)\n"
    "  --efficiency     show how much of its memory, CPUs and time each one used\n"
    "  --json           one JSON object a line\n"
    "  --parsable       a header, then fields parted by |\n",
    run,
};
