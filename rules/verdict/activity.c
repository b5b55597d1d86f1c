#include "rules/verdict/activity.h"

#define SHORTEST_LIFE_MS (10 * SECOND_MS)
#define IDLE_CPUS 0.05
#define IDLE_KB_PER_S 64
/* A job's last moments are this share of its life, within these bounds. */
#define MOMENTS_IN_A_LIFE 8
#define SHORTEST_MOMENT_MS (15 * SECOND_MS)
#define LONGEST_MOMENT_MS (15 * MINUTE_MS)

static int64_t last_moments_ms(const struct evidence *evidence)
{
    return max64(SHORTEST_MOMENT_MS,
                 min64(LONGEST_MOMENT_MS, evidence->usage->timeline.length_ms / MOMENTS_IN_A_LIFE));
}

static bool wrote_to_the_end(const struct evidence *evidence)
{
    return evidence->outcome->end_ms - evidence->usage->written_ms < last_moments_ms(evidence) &&
           evidence->usage->written_ms != UNSET;
}

bool was_active_at_end(const struct evidence *evidence)
{
    const struct timeline *timeline = &evidence->usage->timeline;
    int last = timeline_slot_count(timeline) - 1;
    if (last < 0)
        return false;
    int first = (int)max64(0, last - last_moments_ms(evidence) / max64(1, timeline->slot_ms));
    return wrote_to_the_end(evidence) ||
           timeline_rate(timeline, SERIES_CPU_MS, first, last) >= IDLE_CPUS ||
           timeline_rate(timeline, SERIES_RUNNABLE_MS, first, last) >= 10 * IDLE_CPUS ||
           timeline_rate(timeline, SERIES_IO_KB, first, last) * 1000 >= IDLE_KB_PER_S;
}

static bool is_short_of_memory(const struct activity *activity, const struct evidence *evidence)
{
    /* Streaming a file through a full cache stalls a little too, but leaves the need small. */
    bool is_near_limit = evidence->request->mem_mb > 0 &&
                         evidence->usage->peak_kb / KIB * 10 >= evidence->request->mem_mb * 6;
    bool is_faulting = activity->faults_per_s >= 10 && activity->blocked_threads >= 0.1;
    return activity->memory_stall_share >= 0.4 ||
           (is_near_limit &&
            (activity->memory_stall_share >= 0.1 || is_faulting || activity->faults_per_s >= 200));
}

static enum hint classify(const struct activity *activity, const struct evidence *evidence)
{
    /* On a crowded node a thread that wants a CPU may get little of one. */
    double wanted_cpus = activity->runnable_threads > activity->busy_cpus
                             ? activity->runnable_threads
                             : activity->busy_cpus;
    if (is_short_of_memory(activity, evidence))
        return HINT_MEMORY_PRESSURE;
    if (activity->blocked_threads >= 0.3 && activity->blocked_threads > wanted_cpus)
        return HINT_IO_WAIT;
    if (evidence->request->cpus > 0 && wanted_cpus >= 1.5 * (double)evidence->request->cpus + 0.25)
        return HINT_TOO_FEW_CPUS;
    if (wanted_cpus >= 0.5)
        return HINT_CPU_BOUND;
    if (activity->io_kb_per_s >= IDLE_KB_PER_S)
        return activity->busy_cpus < 0.25 ? HINT_IO_WAIT : HINT_NONE;
    /* This node may have been waiting for the job's others. */
    bool is_whole_job = evidence->request->node_count <= 1 && evidence->job->het_job_id == UNSET;
    return activity->busy_cpus < IDLE_CPUS && is_whole_job && !wrote_to_the_end(evidence)
               ? HINT_IDLE
               : HINT_NONE;
}

struct activity activity_of(const struct evidence *evidence)
{
    const struct timeline *timeline = &evidence->usage->timeline;
    int last = timeline_slot_count(timeline) - 1;
    if (last < 0 || timeline->length_ms < SHORTEST_LIFE_MS)
        return (struct activity){HINT_NONE};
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
    activity.kind = classify(&activity, evidence);
    /* A job can take seconds to die, and has fewer threads meanwhile than it worked with. */
    double earlier = timeline_rate(timeline, SERIES_RUNNABLE_MS, first, (first + last) / 2);
    if (activity.kind == HINT_TOO_FEW_CPUS && earlier > activity.runnable_threads)
        activity.runnable_threads = earlier;
    return activity;
}
