#include "cli/array/use.h"

#include "cli/array/fetch.h"
#include "cli/array/lines.h"
#include "cli/sizes.h"
#include "cli/table.h"
#include "common/text.h"
#include "rules/array/spread.h"

#include <inttypes.h>

/* Of an array that took less in all, the waste is not worth a line. */
#define LEAST_WASTE_CORE_S 10

static void add_row(struct table *table, enum resource resource, const struct spread *spread)
{
    const int64_t amounts[] = {spread->least, spread->median, spread->most};
    table_row(table, resources[resource].noun, NULL);
    if (spread->least_asked == spread->most_asked)
        table_cell(table, "%s", efficiency_format(resource, spread->most_asked).text);
    else
        table_cell(table, "%s to %s", efficiency_format(resource, spread->least_asked).text,
                   efficiency_format(resource, spread->most_asked).text);
    for (size_t i = 0; i < ARRAY_LENGTH(amounts); i++)
        table_cell(table, "%s", efficiency_format(resource, amounts[i]).text);
    table_cell(table, "%s", format_percent(spread->percent).text);
}

static void print_outliers(int64_t array_id, const struct tasks *tasks, enum resource resource,
                           const struct spread *spread)
{
    char list[256] = "";
    for (int64_t i = 0; i < min64(spread->outlier_count, OUTLIERS_MAX); i++) {
        const struct brief *brief = tasks_find(tasks, spread->outliers[i])->last;
        TEXT_APPEND(list, "%s%" PRId64 "_%" PRId64 " (%s)", i ? ", " : "", array_id, brief->task,
                    efficiency_format(resource, brief->efficiency.used[resource]).text);
    }
    if (spread->outlier_count > OUTLIERS_MAX)
        TEXT_APPEND(list, " and %" PRId64 " more", spread->outlier_count - OUTLIERS_MAX);
    if (list[0])
        print_wrapped(2, 2, "Far %s %s: %s", resource == RESOURCE_CPUS ? "fewer" : "more",
                      resources[resource].noun, list);
}

static void print_waste(struct waste waste)
{
    char text[256] = "";
    if (waste.mb_s > 0)
        TEXT_APPEND(text, "%.0f%% of its %s of memory", 100 * waste.unused_mb_s / waste.mb_s,
                    format_over_time(waste.mb_s / KIB, "GiB").text);
    if (waste.failed_core_s > 0)
        TEXT_APPEND(text, "%s%.*f%% of its %s on attempts that failed", text[0] ? ", and " : "",
                    100 * waste.failed_core_s < waste.core_s,
                    100 * waste.failed_core_s / waste.core_s,
                    format_over_time(waste.core_s, "core").text);
    if (text[0] && waste.core_s >= LEAST_WASTE_CORE_S)
        print_wrapped(2, 2, "It wasted %s.", text);
}

void print_use(int64_t array_id, const struct tasks *tasks)
{
    static const enum resource order[] = {RESOURCE_MEM, RESOURCE_CPUS, RESOURCE_TIME};
    struct spread spreads[RESOURCE_COUNT];
    struct table table = {0};
    table_row(&table, "", "asked", "least", "median", "most", "efficiency", NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++) {
        spreads[i] = spread_of(tasks, order[i]);
        if (spreads[i].most > 0)
            add_row(&table, order[i], &spreads[i]);
    }
    if (spreads[0].most <= 0 && spreads[1].most <= 0 && spreads[2].most <= 0)
        return;
    printf("\nUse of resources:\n");
    table_print(&table, "  ");
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
        print_outliers(array_id, tasks, order[i], &spreads[i]);
    print_waste(waste_of(tasks));
}

/* How much a task is known to need, with a failure counting for twice what it had. */
static int64_t need_of(const struct brief *last, enum resource resource)
{
    if (last->reason == (resource == RESOURCE_MEM ? REASON_OOM : REASON_TIMEOUT))
        return 2 * last->efficiency.asked[resource];
    return last->reason == REASON_OK ? last->efficiency.used[resource] : UNSET;
}

/* The history leaves out a rare outlier, and older runs, but the same tasks may well run again. */
static void cover_largest(const struct tasks *tasks, enum resource resource,
                          struct suggestion *suggestion)
{
    static struct attempt attempt;
    const struct brief *largest = tasks->tasks[0].last;
    struct run run;
    for (size_t i = 0; i < tasks->count; i++)
        if (need_of(tasks->tasks[i].last, resource) > need_of(largest, resource))
            largest = tasks->tasks[i].last;
    if (array_fetch_attempt(largest, &attempt) &&
        run_from_attempt(EVIDENCE_OF(&attempt.report), &attempt.verdict, &run))
        suggestion_cover(suggestion, &run);
}

struct array_advice array_advice_for(const struct attempt *latest, const struct tasks *tasks)
{
    struct array_advice advice = {{""}};
    struct suggestion suggestion;
    struct ask_text retries;
    if (sizes_fetch(query_for_its_kind(&latest->report, true), &suggestion) != EXIT_ANSWERED ||
        suggestion.runs <= 0)
        return advice;
    cover_largest(tasks, RESOURCE_MEM, &suggestion);
    cover_largest(tasks, RESOURCE_TIME, &suggestion);
    const int64_t *submitted = first_attempt(&tasks->tasks[0])->efficiency.asked;
    struct ask ask = suggestion_ask(&suggestion);
    drop_small_gains(&ask, submitted);
    if (latest->report.checkpoint.path[0])
        ask.amounts[RESOURCE_TIME] = 0;
    advice.for_all = ask_format(&ask);
    if (suggestion.ladder.start_mb > 0) {
        suggestion.time_limit_s = ask.amounts[RESOURCE_TIME];
        ask = suggestion_ladder_ask(&suggestion, &retries);
        advice.ladder = ask_format(&ask);
        TEXT_APPEND(advice.ladder.text, " %s", retries.text);
    }
    return advice;
}
