/* retryd report: failures, wasted core-hours, and what was asked for and not used. */
#include "cli/ask.h"
#include "cli/attempts.h"
#include "cli/filters.h"
#include "cli/metrics.h"
#include "cli/report_text.h"
#include "cli/verbs.h"
#include "common/clock.h"
#include "rules/summary.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_WINDOW_MS (7 * DAY_MS)

static bool add_page(const json_t *page, void *summary)
{
    summary_add(summary, page);
    return true;
}

/* The daemon knows users only by number. */
static void name_users(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        int64_t uid = strtoll(json_string_value(json_object_get(row, "user")), NULL, 10);
        json_object_set_new(row, "user", json_string(user_name(uid)));
    }
}

/* They are as of now, whatever span the report covers. */
static json_t *find_suspects(const char *only_node)
{
    json_auto_t *answer = ask_for_nodes();
    const json_t *rows = json_object_get(answer, "nodes");
    json_t *suspects = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *node;
        int is_suspect;
        json_t *users;
        json_t *failures;
        json_t *expected;
        if (json_unpack(json_array_get(rows, i), "{s:s, s:b, s:o, s:o, s:o}", "node", &node,
                        "suspect", &is_suspect, "users", &users, "failures", &failures,
                        "expected_failures", &expected) == 0 &&
            is_suspect && (!*only_node || strcmp(node, only_node) == 0))
            json_array_append_new(suspects,
                                  json_pack("{s:s, s:O, s:O, s:O}", "node", node, "users", users,
                                            "failures", failures, "expected_failures", expected));
    }
    return suspects;
}

static enum exit_status print_report(struct query query, int64_t window_ms, int form)
{
    struct summary sums = {0};
    enum exit_status status = ask_pages("summary", query, add_page, &sums);
    json_auto_t *summary = summary_finish(&sums);
    if (status != EXIT_ANSWERED)
        return status;
    name_users(json_object_get(summary, "by_user"));
    json_object_set_new(summary, "suspect_nodes", find_suspects(query.node));
    json_object_set_new(summary, "since", date_or_null(query.since_ms));
    if (form == 'j')
        print_json(json_incref(summary));
    else if (form == 'p')
        metrics_print(stdout, summary, window_ms / SECOND_MS);
    else
        report_text_print(summary, window_ms);
    return status;
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"since", required_argument, NULL, FILTER_SINCE},
        {"user", required_argument, NULL, FILTER_USER},
        {"node", required_argument, NULL, FILTER_NODE},
        {"account", required_argument, NULL, FILTER_ACCOUNT},
        {"partition", required_argument, NULL, FILTER_PARTITION},
        {"json", no_argument, NULL, 'j'},
        {"prometheus", no_argument, NULL, 'p'},
        HELP_OPTION,
        {NULL},
    };
    struct query query;
    struct error error;
    int form = 0;
    fields_clear(query_fields, &query);
    query.since_ms = wall_ms() - DEFAULT_WINDOW_MS;
    for (int option; (option = next_option(&report_verb, argc, argv, options)) != -1;) {
        bool is_form = option == 'j' || option == 'p';
        if (is_form && form && form != option)
            return complain(EXIT_USAGE, "choose one of --json and --prometheus");
        if (is_form)
            form = option;
        else if (!filter_set((enum filter)option, optarg, &query, &error))
            return complain(EXIT_USAGE, "%s", error.text);
    }
    if (optind < argc)
        return complain(EXIT_USAGE, "report takes no argument '%s'", argv[optind]);
    return print_report(query, max64(0, wall_ms() - query.since_ms) / SECOND_MS * SECOND_MS, form);
}

const struct verb report_verb = {
    "report",
    "sum up failures, waste, and what was not used",
    "Usage: retryd report [FILTER]... [--json | --prometheus]\n"
    "Sums up failures and wasted core-hours by reason, user, account, partition, job name and\n"
    "node, beside the CPU, memory and time that were asked for and not used. It names the nodes\n"
    "that are suspect now, and says what mode=observe would have done.\n"
    "It covers the jobs that you may see.\n\n"
    "  --since TIME           attempts that ended since 2h, today or 2026-03-01 (default: 7d)\n"
    "  --user USER            of this user\n"
    "  --account ACCOUNT      in this account\n"
    "  --partition PARTITION  in this partition\n"
    "  --node NODE            on this node\n"
    "  --json                 one JSON object, with every row\n"
    "  --prometheus           metrics for node_exporter's textfile collector\n",
    run,
};
