/* retryd report: failures and wasted core-hours. */
#include "cli/ask.h"
#include "cli/attempts.h"
#include "cli/metrics.h"
#include "cli/since.h"
#include "cli/table.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/summary.h"

#include <string.h>

#define ROWS_SHOWN 10

static bool add_page(const json_t *page, void *summary)
{
    summary_add(summary, page);
    return true;
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void add_commonest_reason(struct table *table, json_t *reasons)
{
    const char *commonest = "";
    for (void *entry = json_object_iter(reasons); entry;
         entry = json_object_iter_next(reasons, entry))
        if (json_number_value(json_object_iter_value(entry)) > number(reasons, commonest))
            commonest = json_object_iter_key(entry);
    table_cell(table, "%s", commonest);
}

static void print_ranking(const json_t *rows, const char *noun)
{
    bool is_reasons = strcmp(noun, "reason") == 0;
    struct table table = {0};
    size_t shown = 0;
    table_row(&table, noun, "attempts", "failures", "wasted core-hours",
              is_reasons ? NULL : "mostly", NULL);
    for (size_t i = 0; i < json_array_size(rows) && shown < ROWS_SHOWN; i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_reasons && number(row, "failures") == 0)
            continue;
        char label[48];
        TEXT_COPY(label, json_string_value(json_object_get(row, noun)));
        table_row(&table, label, NULL);
        table_cell(&table, "%.0f", number(row, "attempts"));
        table_cell(&table, "%.0f", number(row, "failures"));
        table_cell(&table, "%.2f", number(row, "wasted_core_hours"));
        if (!is_reasons)
            add_commonest_reason(&table, json_object_get(row, "reasons"));
        shown++;
    }
    putchar('\n');
    table_print(&table, "  ");
}

static void print_text(const json_t *summary, int64_t window_ms)
{
    printf("In the last %s, %.0f of %s%.0f attempts failed, and wasted %.2f of %.2f core-hours.\n",
           format_duration(window_ms).text, number(summary, "failures"),
           ask_sees_all() ? "" : "your ", number(summary, "attempts"),
           number(summary, "wasted_core_hours"), number(summary, "core_hours"));
    if (number(summary, "attempts") > 0)
        print_ranking(json_object_get(summary, "by_reason"), "reason");
    if (number(summary, "failures") == 0)
        return;
    print_ranking(json_object_get(summary, "by_name"), "name");
    print_ranking(json_object_get(summary, "by_node"), "node");
    const json_t *suspects = json_object_get(summary, "suspect_nodes");
    for (size_t i = 0; i < json_array_size(suspects); i++) {
        const json_t *suspect = json_array_get(suspects, i);
        char node[128];
        TEXT_COPY(node, json_string_value(json_object_get(suspect, "node")));
        printf("%sSuspect node %s: jobs of %.0f users fail there unusually often: %.0f failures, "
               "where %.1f would be usual.\n",
               i ? "" : "\n", text_defang(node), number(suspect, "users"),
               number(suspect, "failures"), number(suspect, "expected_failures"));
    }
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"since", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {"prometheus", no_argument, NULL, 'p'},
        HELP_OPTION,
        {NULL},
    };
    const char *since = "7d";
    int form = 0;
    for (int option; (option = next_option(&report_verb, argc, argv, options)) != -1;) {
        if (option == 's')
            since = optarg;
        else if (form && form != option)
            return complain(EXIT_USAGE, "choose one of --json and --prometheus");
        else
            form = option;
    }
    struct query query;
    struct error error;
    int64_t now_ms = wall_ms();
    fields_clear(query_fields, &query);
    if (optind < argc)
        return complain(EXIT_USAGE, "report takes no argument '%s'", argv[optind]);
    if (!since_parse(since, now_ms, &query.since_ms, &error))
        return complain(EXIT_USAGE, "%s", error.text);

    struct summary sums = {0};
    enum exit_status status = ask_pages("summary", query, add_page, &sums);
    json_auto_t *summary = summary_finish(&sums);
    int64_t window_ms = max64(0, now_ms - query.since_ms);
    json_object_set_new(summary, "since", date_or_null(query.since_ms));
    if (status == EXIT_ANSWERED && form == 'j')
        print_json(json_incref(summary));
    else if (status == EXIT_ANSWERED && form == 'p')
        metrics_print(stdout, summary, window_ms / SECOND_MS);
    else if (status == EXIT_ANSWERED)
        print_text(summary, window_ms);
    return status;
}

const struct verb report_verb = {
    "report",
    "sum up failures and wasted core-hours",
    "Usage: retryd report [--since TIME] [--json | --prometheus]\n"
    "Sums up failures and wasted core-hours by reason, job name and node, and names the\n"
    "nodes where several users' jobs fail unusually often. It covers the jobs that you may see.\n\n"
    "  --since TIME  attempts that ended since 2h, today or 2026-03-01 (default: 7d)\n"
    "  --json        one JSON object, with every name and node\n"
    "  --prometheus  metrics for node_exporter's textfile collector\n",
    run,
};
