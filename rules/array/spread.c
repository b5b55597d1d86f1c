#include "rules/array/spread.h"

#include "common/cleanup.h"

/* An outlier is this many times the median, or for CPUs that small a part of it. */
#define OUTLIER_FACTOR 3
/* And it is so far from the median that somebody could care. */
static const int64_t least_distance[RESOURCE_COUNT] = {
    [RESOURCE_MEM] = 50, [RESOURCE_TIME] = 60, [RESOURCE_CPUS] = 50};

struct sample {
    int64_t used;
    int64_t task;
};

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    return a->used != b->used ? (a->used < b->used ? -1 : 1) : (a->task < b->task ? 1 : -1);
}

/* Slurm counts whole seconds, and a shorter task must not count for nothing. */
static double seconds_of(const struct brief *brief)
{
    return (double)max64(1, brief->efficiency.used[RESOURCE_TIME]);
}

static void find_outliers(const struct sample *sorted, size_t count, enum resource resource,
                          struct spread *spread)
{
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &sorted[resource == RESOURCE_CPUS ? i : count - 1 - i];
        int64_t low = min64(sample->used, spread->median);
        int64_t high = max64(sample->used, spread->median);
        if (high <= OUTLIER_FACTOR * low || high - low < least_distance[resource])
            return;
        if (i < OUTLIERS_MAX)
            spread->outliers[i] = sample->task;
        spread->outlier_count++;
    }
}

struct spread spread_of(const struct tasks *tasks, enum resource resource)
{
    struct spread spread = {UNSET, UNSET, UNSET, UNSET, UNSET, UNSET};
    AUTO_FREE struct sample *samples = calloc(tasks->count + 1, sizeof *samples);
    size_t count = 0;
    double asked_sum = 0;
    double used_sum = 0;
    bool has_success = false;
    for (size_t i = 0; i < tasks->count; i++)
        has_success |= tasks->tasks[i].last->reason == REASON_OK;
    for (size_t i = 0; samples && i < tasks->count; i++) {
        const struct brief *last = tasks->tasks[i].last;
        int64_t asked = last->efficiency.asked[resource];
        int64_t used = last->efficiency.used[resource];
        double weight = resource == RESOURCE_TIME ? 1 : seconds_of(last);
        if (used < 0 || !efficiency_is_telling(&last->efficiency, resource) ||
            (has_success && last->reason != REASON_OK))
            continue;
        samples[count++] = (struct sample){used, last->task};
        if (asked <= 0)
            continue;
        spread.least_asked = asked_sum > 0 ? min64(spread.least_asked, asked) : asked;
        spread.most_asked = max64(spread.most_asked, asked);
        asked_sum += weight * (double)asked;
        used_sum += weight * (double)used;
    }
    if (count == 0)
        return spread;
    qsort(samples, count, sizeof *samples, compare_samples);
    spread.least = samples[0].used;
    spread.median = samples[(count - 1) / 2].used;
    spread.most = samples[count - 1].used;
    spread.percent = asked_sum > 0 ? (int64_t)(100 * used_sum / asked_sum + 0.5) : UNSET;
    find_outliers(samples, count, resource, &spread);
    return spread;
}

static void add_waste(const struct brief *brief, struct waste *waste)
{
    const struct efficiency *efficiency = &brief->efficiency;
    bool has_failed = reason_is_failure(brief->reason) && brief->is_slice != 1;
    double node_s = seconds_of(brief) * (double)max64(1, brief->node_count);
    double core_s = node_s * (double)max64(100, efficiency->asked[RESOURCE_CPUS]) / 100;
    int64_t asked_mb = efficiency->asked[RESOURCE_MEM];
    int64_t used_mb = has_failed ? 0 : efficiency->used[RESOURCE_MEM];
    waste->core_s += core_s;
    waste->failed_core_s += has_failed ? core_s : 0;
    if (asked_mb > 0 && used_mb >= 0) {
        waste->mb_s += node_s * (double)asked_mb;
        waste->unused_mb_s += node_s * (double)max64(0, asked_mb - used_mb);
    }
}

struct waste waste_of(const struct tasks *tasks)
{
    struct waste waste = {0};
    for (size_t i = 0; i < tasks->count; i++)
        for (size_t attempt = 0; attempt < tasks->tasks[i].attempt_count; attempt++)
            add_waste(tasks->tasks[i].last + attempt, &waste);
    return waste;
}
