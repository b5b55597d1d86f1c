#include "cli/metrics.h"

#include "common/clock.h"
#include "common/name_table.h"
#include "common/text.h"
#include "rules/verdict/verdict.h"

#include <string.h>

/* Each job name and each user is a new series, and a site has thousands. */
#define NAMES_EXPORTED 20

#define SHARE_METRIC(noun, name, help, key, scale)                  \
    {                                                               \
        "retryd_" noun "_" name, help, "by_" noun, noun, key, scale \
    }
#define SHARE_METRICS(noun, whom)                                                            \
    SHARE_METRIC(noun, "wasted_core_seconds", "Core time of failed attempts, for " whom ".", \
                 "wasted_core_hours", 3600),                                                 \
        SHARE_METRIC(noun, "unused_core_seconds",                                            \
                     "Core time asked for and not used, for " whom ".", "unused_core_hours", \
                     3600),                                                                  \
        SHARE_METRIC(noun, "unused_memory_byte_seconds",                                     \
                     "Memory asked for and not used, for " whom ".", "unused_gib_hours",     \
                     3600.0 * 1024 * 1024 * 1024),                                           \
        SHARE_METRIC(noun, "idle_gpu_seconds", "GPU time held and not used, for " whom ".",  \
                     "idle_gpu_hours", 3600)

static const struct metric {
    const char *name;
    const char *help;
    const char *list;
    const char *label;
    const char *key;
    double scale;
} metrics[] = {
    {"retryd_attempts", "Attempts that ended in the window.", "by_reason", "reason", "attempts", 1},
    {"retryd_wasted_core_seconds", "Core time of failed attempts.", "by_reason", "reason",
     "wasted_core_hours", 3600},
    {"retryd_node_attempts", "Attempts on each node.", "by_node", "node", "attempts", 1},
    {"retryd_node_failures", "Failed attempts on each node.", "by_node", "node", "failures", 1},
    {"retryd_node_wasted_core_seconds", "Core time of failed attempts on each node.", "by_node",
     "node", "wasted_core_hours", 3600},
    {"retryd_name_failures", "Failed attempts of the most wasteful job names.", "by_name", "name",
     "failures", 1},
    {"retryd_name_wasted_core_seconds", "Core time of their failed attempts.", "by_name", "name",
     "wasted_core_hours", 3600},
    {"retryd_suspect_node_users", "Users whose jobs fail unusually often on a suspect node.",
     "suspect_nodes", "node", "users", 1},
    SHARE_METRICS("user", "each of the most wasteful users"),
    SHARE_METRICS("account", "each account"),
    SHARE_METRICS("partition", "each partition"),
};

static const struct {
    const char *name;
    const char *help;
    const char *within; /* NULL for the summary itself */
    const char *key;
    double scale;
} totals[] = {
    {"retryd_core_seconds", "Core time of all attempts.", NULL, "core_hours", 3600},
    {"retryd_curable_core_seconds", "Core time of attempts that failed for a curable reason.", NULL,
     "curable_core_hours", 3600},
    {"retryd_observed_attempts", "Attempts under mode=observe.", "observed", "attempts", 1},
    {"retryd_observed_would_retry", "Those that would have been retried.", "observed",
     "would_retry", 1},
    {"retryd_observed_would_stop", "Those that would have been stopped.", "observed", "would_stop",
     1},
    {"retryd_observed_would_harm",
     "Those that succeeded, and would have been stopped or refused memory.", "observed",
     "would_harm", 1},
};

static void print_header(FILE *stream, const char *name, const char *help)
{
    fprintf(stream, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

/* Two names that differ only in control characters must not become one series twice. */
static void print_sample(FILE *stream, const struct metric *metric, const char *label, double value,
                         GHashTable *printed)
{
    AUTO_FREE char *safe = strdup(label);
    if (!safe || !name_table_add(printed, text_defang(safe)))
        return;
    fprintf(stream, "%s{%s=\"", metric->name, metric->label);
    for (const char *letter = safe; *letter; letter++)
        fprintf(stream, *letter == '"' || *letter == '\\' ? "\\%c" : "%c", *letter);
    fprintf(stream, "\"} %.0f\n", value * metric->scale);
}

static void print_metric(FILE *stream, const struct metric *metric, const json_t *rows)
{
    g_autoptr(GHashTable) printed = name_table_new(NULL);
    size_t most = strcmp(metric->label, "name") == 0 || strcmp(metric->label, "user") == 0
                      ? NAMES_EXPORTED
                      : SIZE_MAX;
    print_header(stream, metric->name, metric->help);
    for (size_t i = 0; i < json_array_size(rows) && i < most; i++) {
        const json_t *row = json_array_get(rows, i);
        print_sample(stream, metric, json_string_value(json_object_get(row, metric->label)),
                     json_number_value(json_object_get(row, metric->key)), printed);
    }
    /* A series that is absent cannot be told from an exporter that is down. */
    for (size_t i = 0; i < REASON_COUNT && strcmp(metric->label, "reason") == 0; i++)
        print_sample(stream, metric, reason_names[i], 0, printed);
}

void metrics_print(FILE *stream, const json_t *summary, int64_t window_s)
{
    print_header(stream, "retryd_window_seconds", "How far back the other retryd metrics look.");
    fprintf(stream, "retryd_window_seconds %lld\n", (long long)window_s);
    print_header(stream, "retryd_report_timestamp_seconds", "When these metrics were made.");
    fprintf(stream, "retryd_report_timestamp_seconds %lld\n", (long long)(wall_ms() / SECOND_MS));
    for (size_t i = 0; i < ARRAY_LENGTH(totals); i++) {
        const json_t *sums =
            totals[i].within ? json_object_get(summary, totals[i].within) : summary;
        print_header(stream, totals[i].name, totals[i].help);
        fprintf(stream, "%s %.0f\n", totals[i].name,
                json_number_value(json_object_get(sums, totals[i].key)) * totals[i].scale);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(metrics); i++)
        print_metric(stream, &metrics[i], json_object_get(summary, metrics[i].list));
}
