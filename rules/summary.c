#include "rules/summary.h"

#include "common/text.h"
#include "rules/costs.h"
#include "rules/verdict/verdict.h"

#include <string.h>

static const struct {
    const char *key;
    const char *noun;
    bool has_costs;
} lists[SUMMARY_LIST_COUNT] = {
    [BY_REASON] = {"by_reason", "reason"},
    [BY_NAME] = {"by_name", "name"},
    [BY_NODE] = {"by_node", "node"},
    [BY_USER] = {"by_user", "user", true},
    [BY_ACCOUNT] = {"by_account", "account", true},
    [BY_PARTITION] = {"by_partition", "partition", true},
};

/* A row of a page: attempts that have one reason, and the same names. */
struct group {
    const char *reason;
    json_int_t count;
    json_int_t core_s;
    json_int_t costs[COST_COUNT];
};

static void add_group(struct sums *sums, const struct group *group)
{
    int found = TEXT_FIND(group->reason, reason_names);
    enum reason reason = found < 0 ? REASON_UNKNOWN : (enum reason)found;
    sums->attempts += group->count;
    sums->core_s += group->core_s;
    for (enum cost cost = 0; cost < COST_COUNT; cost++)
        sums->costs[cost] += group->costs[cost];
    if (!reason_is_failure(reason))
        return;
    sums->failures[reason] += group->count - group->costs[COST_RESUMED];
    sums->wasted_core_s[reason] += group->core_s - group->costs[COST_CHECKPOINTED_CORE_S];
}

static int compare_names(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

/* Only a job's name may be empty, and still have a row. */
static void add_to_list(struct summary *summary, enum summary_list list, const char *name,
                        const struct group *group)
{
    if (!*name && list != BY_NAME)
        return;
    if (!summary->lists[list])
        summary->lists[list] = g_tree_new_full(compare_names, NULL, g_free, g_free);
    struct sums *sums = g_tree_lookup(summary->lists[list], name);
    if (!sums)
        g_tree_insert(summary->lists[list], g_strdup(name), sums = g_new0(struct sums, 1));
    add_group(sums, group);
}

/* The columns of a share before its costs. */
#define SHARE_HEAD 6

static void add_share(struct summary *summary, json_t *row)
{
    struct group group;
    json_int_t uid;
    const char *account;
    const char *partition;
    char user[24];
    if (json_unpack(row, "[s, I, s, s, I, I]", &group.reason, &uid, &account, &partition,
                    &group.count, &group.core_s) < 0)
        return;
    for (size_t cost = 0; cost < COST_COUNT; cost++)
        group.costs[cost] = json_integer_value(json_array_get(row, SHARE_HEAD + cost));
    snprintf(user, sizeof user, "%lld", uid);
    add_group(&summary->total, &group);
    add_to_list(summary, BY_REASON, group.reason, &group);
    add_to_list(summary, BY_USER, user, &group);
    add_to_list(summary, BY_ACCOUNT, account, &group);
    add_to_list(summary, BY_PARTITION, partition, &group);
}

void summary_add(struct summary *summary, const json_t *page)
{
    struct group group = {""};
    json_int_t *resumed = &group.costs[COST_RESUMED];
    json_int_t *saved_s = &group.costs[COST_CHECKPOINTED_CORE_S];
    const char *name;
    json_int_t uid;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(page, "shares"), i, row)
        add_share(summary, row);
    json_array_foreach (json_object_get(page, "names"), i, row)
        if (json_unpack(row, "[s, s, I, I, I, I]", &group.reason, &name, &group.count,
                        &group.core_s, resumed, saved_s) == 0)
            add_to_list(summary, BY_NAME, name, &group);
    json_array_foreach (json_object_get(page, "nodes"), i, row)
        if (json_unpack(row, "[s, s, I, I, I, I, I]", &group.reason, &name, &uid, &group.count,
                        &group.core_s, resumed, saved_s) == 0)
            add_to_list(summary, BY_NODE, name, &group);
}

static json_int_t sum_of(const int64_t amounts[REASON_COUNT], bool (*counts)(enum reason))
{
    json_int_t sum = 0;
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        sum += counts(reason) ? amounts[reason] : 0;
    return sum;
}

static json_t *public_sums(const struct sums *sums)
{
    return json_pack("{s:I, s:I, s:f, s:f}", "attempts", (json_int_t)sums->attempts, "failures",
                     sum_of(sums->failures, reason_is_failure), "core_hours",
                     (double)sums->core_s / 3600, "wasted_core_hours",
                     (double)sum_of(sums->wasted_core_s, reason_is_failure) / 3600);
}

struct public_cost {
    const char *key;
    enum cost cost;
    double divisor; /* 0 for a count */
};

static const struct public_cost unused_costs[] = {
    {"asked_core_hours", COST_ASKED_CORE_S, 3600},
    {"unused_core_hours", COST_UNUSED_CORE_S, 3600},
    {"asked_gib_hours", COST_ASKED_MB_S, 3600 * 1024},
    {"unused_gib_hours", COST_UNUSED_MB_S, 3600 * 1024},
    {"asked_time_hours", COST_ASKED_TIME_S, 3600},
    {"unused_time_hours", COST_UNUSED_TIME_S, 3600},
    {"gpu_hours", COST_GPU_S, 3600},
    {"idle_gpu_hours", COST_IDLE_GPU_S, 3600},
    {NULL},
};

static const struct public_cost observed_costs[] = {
    {"attempts", COST_OBSERVED},
    {"would_retry", COST_WOULD_RETRY},
    {"would_stop", COST_WOULD_STOP},
    {"would_refuse", COST_WOULD_REFUSE},
    {"would_harm", COST_WOULD_HARM},
    {"would_save_core_hours", COST_WOULD_SAVE_CORE_S, 3600},
    {"would_extend", COST_WOULD_EXTEND},
    {"would_keep_core_hours", COST_WOULD_KEEP_CORE_S, 3600},
    {NULL},
};

static json_t *public_costs(const struct sums *sums, const struct public_cost *row)
{
    json_t *object = json_object();
    for (; row->key; row++)
        json_object_set_new(object, row->key,
                            row->divisor > 0
                                ? json_real((double)sums->costs[row->cost] / row->divisor)
                                : json_integer(sums->costs[row->cost]));
    return object;
}

struct listing_of_sums {
    enum summary_list list;
    GPtrArray *rows;
};

static gboolean add_row(void *name, void *entry, void *context)
{
    const struct listing_of_sums *listing = context;
    const struct sums *sums = entry;
    json_t *row = json_pack("{s:s}", lists[listing->list].noun, name);
    json_auto_t *reasons = json_object();
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        if (sums->failures[reason] > 0)
            json_object_set_new(reasons, reason_names[reason],
                                json_integer(sums->failures[reason]));
    json_object_update_new(row, public_sums(sums));
    if (listing->list != BY_REASON)
        json_object_set(row, "reasons", reasons);
    if (lists[listing->list].has_costs)
        json_object_update_new(row, public_costs(sums, unused_costs));
    g_ptr_array_add(listing->rows, row);
    return FALSE;
}

static int compare_waste(const void *left, const void *right)
{
    static const char *const keys[] = {"wasted_core_hours", "failures", "unused_core_hours",
                                       "attempts"};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        double a = json_number_value(json_object_get(*(json_t *const *)left, keys[i]));
        double b = json_number_value(json_object_get(*(json_t *const *)right, keys[i]));
        if (a != b)
            return a > b ? -1 : 1;
    }
    return 0;
}

static json_t *ranked(GTree *tree, enum summary_list list)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    json_t *sorted = json_array();
    if (tree)
        g_tree_foreach(tree, add_row, &(struct listing_of_sums){list, rows});
    g_ptr_array_sort(rows, compare_waste);
    for (size_t i = 0; i < rows->len; i++)
        json_array_append_new(sorted, g_ptr_array_index(rows, i));
    return sorted;
}

json_t *summary_finish(struct summary *summary)
{
    const struct sums *total = &summary->total;
    json_t *result = public_sums(total);
    json_object_update_new(result, public_costs(total, unused_costs));
    json_object_update_new(
        result, json_pack("{s:I, s:f, s:o}", "curable_failures",
                          sum_of(total->failures, reason_is_curable), "curable_core_hours",
                          (double)sum_of(total->wasted_core_s, reason_is_curable) / 3600,
                          "observed", public_costs(total, observed_costs)));
    for (enum summary_list list = 0; list < SUMMARY_LIST_COUNT; list++) {
        g_autoptr(GTree) tree = summary->lists[list];
        json_object_set_new(result, lists[list].key, ranked(tree, list));
    }
    *summary = (struct summary){0};
    return result;
}
