#include "rules/array/stampede.h"

#define SLOW_START_MS (5 * SECOND_MS)
#define SMALLEST_CROWD 16
/* A shorter wait is a sample or two, and says little of how long it really was. */
#define SHORTEST_WAIT_MS 300
/* Just over what a server can take, its queue grows without end. */
#define SAFE_SHARE 0.9

/* The start or the end of a task's wait. */
struct event {
    int64_t time_ms;
    size_t task;
    int step; /* in the number that are waiting */
};

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

/*
 * While n tasks share a server and each takes w to get through, it serves n / w a second. A crowded
 * server serves fewer, so the most that any task saw is the nearest to what it can do.
 */
struct stampede stampede_of(const struct tasks *tasks)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
    g_autofree double *waited_before_ms = g_new0(double, tasks->count + 1);
    for (size_t i = 0; i < tasks->count; i++) {
        const struct brief *first = first_attempt(&tasks->tasks[i]);
        int64_t from_ms = first->start_ms + max64(0, first->jitter_ms);
        const struct event ends[] = {{from_ms, i, 1}, {from_ms + first->start_wait_ms, i, -1}};
        if (first->start_wait_ms >= SHORTEST_WAIT_MS)
            g_array_append_vals(events, ends, ARRAY_LENGTH(ends));
    }
    g_array_sort(events, compare_events);
    struct stampede stampede = {0};
    double waited_ms = 0; /* by all together */
    int64_t waiting = 0;
    for (guint i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);
        int64_t wait_ms = first_attempt(&tasks->tasks[event->task])->start_wait_ms;
        waited_ms += i ? (double)waiting * (double)(event->time_ms - event[-1].time_ms) : 0;
        waiting += event->step;
        if (event->step > 0) {
            waited_before_ms[event->task] = waited_ms;
            continue;
        }
        double crowd = (waited_ms - waited_before_ms[event->task]) / (double)wait_ms;
        stampede.per_second = MAX(stampede.per_second, SAFE_SHARE * crowd * 1000 / (double)wait_ms);
        if (wait_ms >= SLOW_START_MS && crowd >= SMALLEST_CROWD) {
            stampede.slow_tasks++;
            stampede.wait_ms += wait_ms;
        }
    }
    if (stampede.slow_tasks < max64(SMALLEST_CROWD, (int64_t)tasks->count / 4))
        return (struct stampede){0};
    stampede.wait_ms /= stampede.slow_tasks;
    return stampede;
}
