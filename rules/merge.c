#include "rules/merge.h"

#include "common/text.h"

#include <string.h>

/* MUNGE itself fails when two clocks are further apart. */
#define CLOCK_TOLERANCE_MS (5 * MINUTE_MS)

bool merge_belongs(const struct report *whole, const struct report *fragment)
{
    bool is_same_job = whole->job.job_id == fragment->job.job_id &&
                       whole->job.uid == fragment->job.uid &&
                       (!whole->job.cluster[0] || !fragment->job.cluster[0] ||
                        strcmp(whole->job.cluster, fragment->job.cluster) == 0);
    /* Only a batch job restarts. Any other may have the count of the job that started it. */
    bool can_restart = whole->job.batch == 1 || whole->job.restart_count > 0;
    bool is_same_run =
        !can_restart || max64(0, whole->job.restart_count) == max64(0, fragment->job.restart_count);
    return is_same_job && is_same_run &&
           fragment->job.start_ms >= whole->job.start_ms - CLOCK_TOLERANCE_MS &&
           (whole->outcome.end_ms == UNSET ||
            fragment->job.start_ms <= whole->outcome.end_ms + CLOCK_TOLERANCE_MS);
}

/* A kill is surer than a death after a refusal. */
static int rank_of_cause(const struct report *report)
{
    return report->usage.oom_kills > 0        ? 3
           : report->usage.refusal_deaths > 0 ? 2
                                              : report->usage.refusal_failures > 0;
}

static bool has_earlier_cause(const struct report *part, const struct report *whole)
{
    const char *holder = whole->usage.cause_node[0] ? whole->usage.cause_node : whole->job.node;
    if (rank_of_cause(part) == 0 || rank_of_cause(part) != rank_of_cause(whole))
        return rank_of_cause(part) > rank_of_cause(whole);
    if (part->usage.cause_ms != whole->usage.cause_ms)
        return part->usage.cause_ms < whole->usage.cause_ms;
    int order = strcmp(part->job.node, holder);
    return order < 0 || (order == 0 && part->usage.oom_kills > whole->usage.oom_kills);
}

static double work_ms(const struct timeline *timeline)
{
    int last = timeline_slot_count(timeline) - 1;
    return last < 0 ? 0
                    : timeline_rate(timeline, SERIES_CPU_MS, 0, last) * (double)timeline->length_ms;
}

static void add_notes(char notes[PROCESS_NOTES_SIZE], const char *node, const char *its_notes)
{
    char note[2 * PROCESS_NOTES_SIZE] = "";
    TEXT_APPEND(note, "on %s, %s", node, its_notes);
    if (*its_notes)
        process_notes_add(notes, note);
}

static bool has_earlier_fault(const struct report *part, const struct report *whole)
{
    const struct gpu_usage *own = &whole->usage.gpu;
    const struct gpu_usage *its = &part->usage.gpu;
    if (its->fault != own->fault || its->fault == GPU_FAULT_NONE)
        return its->fault > own->fault;
    return its->fault_ms != own->fault_ms
               ? its->fault_ms < own->fault_ms
               : strcmp(part->job.node, own->fault_node[0] ? own->fault_node : whole->job.node) < 0;
}

static void merge_field(const struct field *field, bool is_taken, struct job_usage *own,
                        const struct job_usage *its)
{
    void *to = (char *)own + field->offset;
    const void *from = (const char *)its + field->offset;
    if (is_taken || (field->merge == MERGE_MAX && *(const int64_t *)from > *(int64_t *)to))
        memcpy(to, from, field->size);
}

static void merge_node_record(struct report *whole, const struct report *part)
{
    struct job_usage *own = &whole->usage;
    const struct job_usage *its = &part->usage;
    const bool is_taken[MERGE_RULE_COUNT] = {
        [FROM_FIRST_CAUSE] = has_earlier_cause(part, whole),
        [FROM_FIRST_FAILED_STEP] = !own->failed_step[0] && its->failed_step[0],
        [FROM_FIRST_CRASH] = own->crash_signal <= 0 && its->crash_signal > 0,
        [FROM_FIRST_STOP] = !own->stopped_by[0],
        [FROM_FIRST_GPU_FAULT] = has_earlier_fault(part, whole),
        [FROM_LONGEST_STALL] = its->stalled_s > own->stalled_s,
        [FROM_BUSIEST_CPUS] = work_ms(&its->timeline) > work_ms(&own->timeline),
        [FROM_BUSIEST_GPUS] = its->gpu.busy_ms > own->gpu.busy_ms || own->gpu.held == UNSET,
        [FROM_FULLEST_GPU] = its->gpu.peak_mb > own->gpu.peak_mb,
    };
    for (const struct field *field = usage_fields; field->name; field++)
        merge_field(field, is_taken[field->merge], own, its);

    const char *other_node = strcmp(part->job.node, whole->job.node) == 0 ? "" : part->job.node;
    if (is_taken[FROM_FIRST_CAUSE])
        TEXT_COPY(own->cause_node, other_node);
    if (is_taken[FROM_FIRST_GPU_FAULT])
        TEXT_COPY(own->gpu.fault_node, other_node);
    /* A step that the stop ended has left word of what its processes were doing. */
    if (whole->usage.still_signs[0] &&
        part->usage.step_end_ms >=
            whole->usage.progress_ms +
                min64(whole->usage.stalled_s, MAX_DURATION_MS) * SECOND_MS / 2) {
        add_notes(whole->usage.busy, part->job.node, part->usage.busy);
        add_notes(whole->usage.waiting_on, part->job.node, part->usage.waiting_on);
    }
}

/* A node that was only cut off comes back with its own report, and no idea why it was ended. */
static void merge_presumed(struct report *whole, const struct report *presumed)
{
    enum slurm_state state = whole->outcome.slurm_state;
    bool is_open = state == STATE_UNKNOWN || state == STATE_REQUEUED || state == STATE_NODE_FAIL;
    if (!presumed->outcome.failed_node[0] || strcmp(whole->job.node, presumed->job.node) != 0 ||
        !is_open)
        return;
    whole->outcome.slurm_state = STATE_NODE_FAIL;
    whole->outcome.never_started = presumed->outcome.never_started;
    if (!whole->outcome.failed_node[0])
        TEXT_COPY(whole->outcome.failed_node, presumed->outcome.failed_node);
    if (presumed->action.state != ACTION_NONE &&
        (whole->action.state == ACTION_NONE || whole->role != ROLE_ATTEMPT))
        whole->action = presumed->action;
}

void merge(struct report *whole, const struct report *fragment)
{
    if (fragment->role == ROLE_NODE_RECORD)
        merge_node_record(whole, fragment);
    else if (fragment->role == ROLE_PRESUMED)
        merge_presumed(whole, fragment);
}
