#include "rules/array/stampede.h"

#define SLOW_START_MS (5 * SECOND_MS)
#define SMALLEST_CROWD 16
/* Fewer tasks, or a shorter time, are within the noise of their start times. */
#define FEWEST_AHEAD 8
#define SHORTEST_RUSH_MS 100
/* A task with no more of a lead than this began when the server had choked. */
#define NO_LEAD 0.05
/* Just over what a server can take, its queue grows without end. */
#define SAFE_SHARE 0.85

struct wait {
    int64_t from_ms;
    int64_t length_ms;
};

static int compare_starts(const void *left, const void *right)
{
    const struct wait *a = left;
    const struct wait *b = right;
    return (a->from_ms > b->from_ms) - (a->from_ms < b->from_ms);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct wait *a = left;
    const struct wait *b = right;
    return (a->length_ms > b->length_ms) - (a->length_ms < b->length_ms);
}

static int64_t crowd_at(const struct wait *waits, size_t count, int64_t time_ms)
{
    int64_t crowd = 0;
    for (size_t i = 0; i < count; i++)
        crowd += waits[i].from_ms <= time_ms && time_ms < waits[i].from_ms + waits[i].length_ms;
    return crowd;
}

/*
 * A choked server gets through far less than it could. But the first tasks reached it before it
 * choked, and the share by which each then waited less than the rest is the part of its load that
 * was done by then. Those parts, over that time, are its true rate. The waits are in order of
 * start.
 */
static double rate_before_choking(const struct wait *waits, size_t count, int64_t usual_ms)
{
    double loads = 0;
    for (size_t i = 0; i < count; i++) {
        double lead = 1 - (double)waits[i].length_ms / (double)usual_ms;
        int64_t rush_ms = waits[i].from_ms - waits[0].from_ms;
        if (lead <= NO_LEAD)
            return i < FEWEST_AHEAD || rush_ms < SHORTEST_RUSH_MS
                       ? 0
                       : (loads - (double)i * MAX(0, lead)) * 1000 / (double)rush_ms;
        loads += lead;
    }
    return 0;
}

struct stampede stampede_of(const struct tasks *tasks)
{
    g_autofree struct wait *waits = g_new(struct wait, tasks->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        const struct brief *first = first_attempt(&tasks->tasks[i]);
        if (first->start_wait_ms > 0)
            waits[count++] =
                (struct wait){first->start_ms + max64(0, first->jitter_ms), first->start_wait_ms};
    }
    if (count < SMALLEST_CROWD || count < tasks->count / 4)
        return (struct stampede){0};
    qsort(waits, count, sizeof *waits, compare_lengths);
    struct wait usual = waits[count / 2];
    int64_t crowd = crowd_at(waits, count, usual.from_ms + usual.length_ms / 2);
    if (usual.length_ms < SLOW_START_MS || crowd < SMALLEST_CROWD)
        return (struct stampede){0};
    qsort(waits, count, sizeof *waits, compare_starts);
    double crowded_rate = (double)crowd * 1000 / (double)usual.length_ms;
    return (struct stampede){
        crowd, usual.length_ms,
        SAFE_SHARE * MAX(crowded_rate, rate_before_choking(waits, count, usual.length_ms))};
}
