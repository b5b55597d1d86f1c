#include "rules/merge.h"

#include "common/text.h"

#include <string.h>

/* MUNGE itself fails when two clocks are further apart. */
#define CLOCK_TOLERANCE_MS (5 * MINUTE_MS)

bool merge_belongs(const struct report *whole, const struct report *fragment)
{
    bool is_same_job = whole->job_id == fragment->job_id && whole->uid == fragment->uid &&
                       (!whole->cluster[0] || !fragment->cluster[0] ||
                        strcmp(whole->cluster, fragment->cluster) == 0);
    /* Only a batch job restarts. Any other may have the count of the job that started it. */
    bool can_restart = whole->batch == 1 || whole->restart_count > 0;
    bool is_same_run =
        !can_restart || max64(0, whole->restart_count) == max64(0, fragment->restart_count);
    return is_same_job && is_same_run &&
           fragment->start_ms >= whole->start_ms - CLOCK_TOLERANCE_MS &&
           (whole->end_ms == UNSET || fragment->start_ms <= whole->end_ms + CLOCK_TOLERANCE_MS);
}

/* A kill is surer than a death after a refusal. */
static int rank_of_cause(const struct report *report)
{
    return report->oom_kills > 0        ? 3
           : report->refusal_deaths > 0 ? 2
                                        : report->refusal_failures > 0;
}

static bool has_earlier_cause(const struct report *part, const struct report *whole)
{
    const char *holder = whole->cause_node[0] ? whole->cause_node : whole->node;
    if (rank_of_cause(part) == 0 || rank_of_cause(part) != rank_of_cause(whole))
        return rank_of_cause(part) > rank_of_cause(whole);
    if (part->cause_ms != whole->cause_ms)
        return part->cause_ms < whole->cause_ms;
    int order = strcmp(part->node, holder);
    return order < 0 || (order == 0 && part->oom_kills > whole->oom_kills);
}

static void take_cause(struct report *whole, const struct report *part)
{
    TEXT_COPY(whole->cause_node, strcmp(part->node, whole->node) == 0 ? "" : part->node);
    whole->cause_ms = part->cause_ms;
    whole->oom_kills = part->oom_kills;
    whole->oom_at_limit = part->oom_at_limit;
    whole->oom_step_mem_mb = part->oom_step_mem_mb;
    TEXT_COPY(whole->oom_step, part->oom_step);
    whole->refusals = part->refusals;
    whole->refusal_failures = part->refusal_failures;
    whole->refusal_deaths = part->refusal_deaths;
    whole->refused_kb = part->refused_kb;
    TEXT_COPY(whole->refused_program, part->refused_program);
}

static double work_ms(const struct timeline *timeline)
{
    int last = timeline_slot_count(timeline) - 1;
    return last < 0 ? 0
                    : timeline_rate(timeline, SERIES_CPU_MS, 0, last) * (double)timeline->length_ms;
}

static void merge_node_record(struct report *whole, const struct report *part)
{
    if (has_earlier_cause(part, whole))
        take_cause(whole, part);
    /* Memory is asked for by the node, so it is the fullest node that counts. */
    whole->peak_kb = max64(whole->peak_kb, part->peak_kb);
    whole->process_peak_kb = max64(whole->process_peak_kb, part->process_peak_kb);
    whole->process_capped_kb = max64(whole->process_capped_kb, part->process_capped_kb);
    whole->peak_shared_kb = max64(whole->peak_shared_kb, part->peak_shared_kb);
    whole->heap_limit_mb = max64(whole->heap_limit_mb, part->heap_limit_mb);
    whole->progress_ms = max64(whole->progress_ms, part->progress_ms);
    if (work_ms(&part->timeline) > work_ms(&whole->timeline))
        whole->timeline = part->timeline;
    if (!whole->stopped_by[0])
        TEXT_COPY(whole->stopped_by, part->stopped_by);
    if (part->stalled_s > whole->stalled_s) {
        whole->stalled_s = part->stalled_s;
        TEXT_COPY(whole->waiting_on, part->waiting_on);
    }
}

/* A node that was only cut off comes back with its own report, and no idea why it was ended. */
static void merge_presumed(struct report *whole, const struct report *presumed)
{
    static const char *const open_states[] = {"", "REQUEUED", "NODE_FAIL"};
    if (!presumed->failed_node[0] || strcmp(whole->node, presumed->node) != 0 ||
        TEXT_FIND(whole->slurm_state, open_states) < 0)
        return;
    TEXT_COPY(whole->slurm_state, "NODE_FAIL");
    if (!whole->failed_node[0])
        TEXT_COPY(whole->failed_node, presumed->failed_node);
    if (presumed->action.state[0] && (!whole->action.state[0] || whole->role[0]))
        whole->action = presumed->action;
}

void merge(struct report *whole, const struct report *fragment)
{
    if (report_has_role(fragment, ROLE_NODE_RECORD))
        merge_node_record(whole, fragment);
    else if (report_has_role(fragment, ROLE_PRESUMED))
        merge_presumed(whole, fragment);
}
