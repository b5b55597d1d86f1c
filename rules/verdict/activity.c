#include "rules/verdict/activity.h"

#define SHORTEST_LIFE_MS (10 * SECOND_MS)

static bool is_short_of_memory(const struct activity *activity, const struct report *report)
{
    /* Streaming a file through a full cache stalls a little too, but leaves the need small. */
    bool is_near_limit = report->mem_mb > 0 && report->peak_kb / KIB * 10 >= report->mem_mb * 6;
    bool is_faulting = activity->faults_per_s >= 10 && activity->blocked_threads >= 0.1;
    return activity->memory_stall_share >= 0.4 ||
           (is_near_limit &&
            (activity->memory_stall_share >= 0.1 || is_faulting || activity->faults_per_s >= 200));
}

static enum activity_kind classify(const struct activity *activity, const struct report *report)
{
    /* On a crowded node a thread that wants a CPU may get little of one. */
    double wanted_cpus = activity->runnable_threads > activity->busy_cpus
                             ? activity->runnable_threads
                             : activity->busy_cpus;
    if (is_short_of_memory(activity, report))
        return ACTIVITY_MEMORY_PRESSURE;
    if (activity->blocked_threads >= 0.3 && activity->blocked_threads > wanted_cpus)
        return ACTIVITY_IO_WAIT;
    if (report->cpus > 0 && wanted_cpus >= 1.5 * (double)report->cpus + 0.25)
        return ACTIVITY_TOO_FEW_CPUS;
    if (wanted_cpus >= 0.5)
        return ACTIVITY_CPU_BOUND;
    if (activity->io_kb_per_s >= 64)
        return activity->busy_cpus < 0.25 ? ACTIVITY_IO_WAIT : ACTIVITY_UNCLEAR;
    /* This node may have been waiting for the job's others. */
    bool is_whole_job = report->node_count <= 1 && report->het_job_id == UNSET;
    return activity->busy_cpus < 0.05 && is_whole_job ? ACTIVITY_IDLE : ACTIVITY_UNCLEAR;
}

struct activity activity_of(const struct report *report)
{
    const struct timeline *timeline = &report->timeline;
    int last = timeline_slot_count(timeline) - 1;
    if (last < 0 || timeline->length_ms < SHORTEST_LIFE_MS)
        return (struct activity){ACTIVITY_UNCLEAR};
    int first = last * 2 / 3;
    struct activity activity = {
        .span_ms = timeline->length_ms - first * timeline->slot_ms,
        .busy_cpus = timeline_rate(timeline, SERIES_CPU_MS, first, last),
        .runnable_threads = timeline_rate(timeline, SERIES_RUNNABLE_MS, first, last),
        .blocked_threads = timeline_rate(timeline, SERIES_BLOCKED_MS, first, last),
        .io_kb_per_s = timeline_rate(timeline, SERIES_IO_KB, first, last) * 1000,
        .memory_stall_share = timeline_rate(timeline, SERIES_MEMORY_STALL_MS, first, last),
        .faults_per_s = timeline_rate(timeline, SERIES_MAJOR_FAULTS, first, last) * 1000,
    };
    activity.kind = classify(&activity, report);
    return activity;
}
