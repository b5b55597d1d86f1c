#include "cli/report_text.h"

#include "cli/array/lines.h"
#include "cli/ask.h"
#include "cli/attempts.h"
#include "cli/savings.h"
#include "cli/table.h"
#include "common/text.h"
#include "common/units.h"

#include <stdio.h>
#include <string.h>

#define ROWS_SHOWN 10

static struct label core_time(const json_t *object, const char *key)
{
    return format_over_time(number_at(object, key) * 3600, "core");
}

/* Less than that would show as 0.00. */
#define LEAST_HOURS 0.005

static void add_hours(struct table *table, double hours)
{
    if (hours < LEAST_HOURS)
        table_cell(table, "-");
    else
        table_cell(table, "%.2f", hours);
}

static void add_commonest_reason(struct table *table, json_t *reasons)
{
    const char *commonest = "";
    for (void *entry = json_object_iter(reasons); entry;
         entry = json_object_iter_next(reasons, entry))
        if (json_number_value(json_object_iter_value(entry)) > number_at(reasons, commonest))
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
        if (!is_reasons && number_at(row, "failures") == 0)
            continue;
        char label[48];
        TEXT_COPY(label, json_string_value(json_object_get(row, noun)));
        table_row(&table, label, NULL);
        table_cell(&table, "%.0f", number_at(row, "attempts"));
        table_cell(&table, "%.0f", number_at(row, "failures"));
        add_hours(&table, number_at(row, "wasted_core_hours"));
        if (!is_reasons)
            add_commonest_reason(&table, json_object_get(row, "reasons"));
        shown++;
    }
    if (shown == 0)
        return;
    putchar('\n');
    table_print(&table, "  ");
}

/* "80%"; or with the hours, "12.50 (80%)". "-" if none were asked for. */
static struct label unused(const json_t *sums, const char *unit, bool with_hours)
{
    char key[32];
    struct label text = {"-"};
    snprintf(key, sizeof key, "asked_%s_hours", unit);
    double asked = number_at(sums, key);
    snprintf(key, sizeof key, "unused_%s_hours", unit);
    double hours = number_at(sums, key);
    if (hours >= LEAST_HOURS && with_hours)
        snprintf(text.text, sizeof text.text, "%.2f (%.0f%%)", hours, 100 * hours / asked);
    else if (asked > 0)
        snprintf(text.text, sizeof text.text, "%.0f%%", 100 * hours / asked);
    return text;
}

static void print_shares(const json_t *rows, const char *noun)
{
    struct table table = {0};
    if (json_array_size(rows) == 0)
        return;
    table_row(&table, "", "", "", "wasted", "unused CPU", "unused memory", "unused", NULL);
    table_row(&table, noun, "attempts", "failures", "core-hours", "core-hours", "GiB-hours", "time",
              NULL);
    for (size_t i = 0; i < json_array_size(rows) && i < ROWS_SHOWN; i++) {
        const json_t *row = json_array_get(rows, i);
        char label[48];
        TEXT_COPY(label, json_string_value(json_object_get(row, noun)));
        table_row(&table, label, NULL);
        table_cell(&table, "%.0f", number_at(row, "attempts"));
        table_cell(&table, "%.0f", number_at(row, "failures"));
        add_hours(&table, number_at(row, "wasted_core_hours"));
        table_cell(&table, "%s", unused(row, "core", true).text);
        table_cell(&table, "%s", unused(row, "gib", true).text);
        table_cell(&table, "%s", unused(row, "time", false).text);
    }
    putchar('\n');
    table_print(&table, "  ");
}

static void print_idle_gpus(const json_t *summary)
{
    struct table table = {0};
    json_auto_t *rows = json_copy(json_object_get(summary, "by_user"));
    if (number_at(summary, "gpu_hours") == 0)
        return;
    table_row(&table, "user", "GPU-hours", "idle GPU-hours", NULL);
    for (size_t shown = 0; shown < ROWS_SHOWN && json_array_size(rows) > 0; shown++) {
        size_t most = 0;
        for (size_t i = 1; i < json_array_size(rows); i++)
            if (number_at(json_array_get(rows, i), "idle_gpu_hours") >
                number_at(json_array_get(rows, most), "idle_gpu_hours"))
                most = i;
        const json_t *row = json_array_get(rows, most);
        if (number_at(row, "gpu_hours") > 0) {
            table_row(&table, json_string_value(json_object_get(row, "user")), NULL);
            table_cell(&table, "%.2f", number_at(row, "gpu_hours"));
            table_cell(&table, "%.2f (%.0f%%)", number_at(row, "idle_gpu_hours"),
                       100 * number_at(row, "idle_gpu_hours") / number_at(row, "gpu_hours"));
        }
        json_array_remove(rows, most);
    }
    putchar('\n');
    table_print(&table, "  ");
}

static void print_observed(const json_t *observed)
{
    if (number_at(observed, "attempts") == 0)
        return;
    printf("\nOf the %.0f attempts under mode=observe, with mode=on:\n",
           number_at(observed, "attempts"));
    printf("  %.0f would have been retried.\n", number_at(observed, "would_retry"));
    printf("  %.0f would have been stopped early, which saves %.2f core-hours.\n",
           number_at(observed, "would_stop"), number_at(observed, "would_save_core_hours"));
    if (number_at(observed, "would_extend") > 0)
        printf("  %.0f would have been given more time in place, which saves up to %.2f "
               "core-hours.\n",
               number_at(observed, "would_extend"), number_at(observed, "would_keep_core_hours"));
    printf("  %.0f would have been refused memory by the guard.\n",
           number_at(observed, "would_refuse"));
    printf("  %.0f of those stopped or refused did succeed, so we might have broken them.\n",
           number_at(observed, "would_harm"));
    puts("That assumes --mem-guard and --retry, where job and site say nothing else.");
}

void report_text_print(const json_t *summary, int64_t window_ms)
{
    if (number_at(summary, "attempts") == 0) {
        printf("In the last %s, no attempt%s has ended.\n", format_duration(window_ms).text,
               ask_sees_all() ? "" : " of yours");
        return;
    }
    savings_print(summary);
    printf("In the last %s, %.0f of %s%.0f attempts failed", format_duration(window_ms).text,
           number_at(summary, "failures"), ask_sees_all() ? "" : "your ",
           number_at(summary, "attempts"));
    if (number_at(summary, "wasted_core_hours") > 0)
        printf(", and wasted %s of %s", core_time(summary, "wasted_core_hours").text,
               core_time(summary, "core_hours").text);
    puts(".");
    if (number_at(summary, "curable_failures") > 0)
        printf("%.0f of them failed for a curable reason.\n",
               number_at(summary, "curable_failures"));
    if (number_at(summary, "asked_core_hours") > 0)
        printf("Asked for and not used, by the others: CPU %s, memory %s, time %s.\n",
               unused(summary, "core", false).text, unused(summary, "gib", false).text,
               unused(summary, "time", false).text);
    print_observed(json_object_get(summary, "observed"));
    if (number_at(summary, "failures") > 0)
        print_ranking(json_object_get(summary, "by_reason"), "reason");
    print_shares(json_object_get(summary, "by_user"), "user");
    print_shares(json_object_get(summary, "by_account"), "account");
    print_shares(json_object_get(summary, "by_partition"), "partition");
    print_idle_gpus(summary);
    if (number_at(summary, "failures") == 0)
        return;
    print_ranking(json_object_get(summary, "by_name"), "name");
    print_ranking(json_object_get(summary, "by_node"), "node");
    const json_t *suspects = json_object_get(summary, "suspect_nodes");
    for (size_t i = 0; i < json_array_size(suspects); i++) {
        const json_t *suspect = json_array_get(suspects, i);
        char node[128];
        TEXT_COPY(node, json_string_value(json_object_get(suspect, "node")));
        printf("%sSuspect node %s: jobs of %.0f user%s fail there unusually often. See retryd "
               "nodes.\n",
               i ? "" : "\n", text_defang(node), number_at(suspect, "users"),
               number_at(suspect, "users") == 1 ? "" : "s");
    }
}
