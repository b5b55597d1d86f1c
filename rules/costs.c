#include "rules/costs.h"

#include "common/units.h"
#include "rules/slices.h"
#include "rules/would_have.h"

/* A page of these still sums to less than JSON readers can hold. */
#define LARGEST_COST 9e11

const char *const cost_names[COST_COUNT] = {
    "asked_core_s", "unused_core_s",       "asked_mb_s", "unused_mb_s",
    "asked_time_s", "unused_time_s",       "observed",   "would_retry",
    "would_stop",   "would_refuse",        "would_harm", "would_save_core_s",
    "resumed",      "checkpointed_core_s", "gpu_s",      "idle_gpu_s",
    "would_extend", "would_keep_core_s",
};

/* An amount on each node, over all of its nodes and that long. */
static int64_t over_job(const struct report *report, double amount, int64_t seconds)
{
    double product =
        amount * (double)max64(0, seconds) * (double)max64(1, report->request.node_count);
    return product <= 0 ? 0 : (int64_t)(product < LARGEST_COST ? product : LARGEST_COST);
}

int64_t core_seconds(const struct report *report)
{
    return over_job(report, (double)max64(1, report->request.cpus), report->outcome.elapsed_s);
}

int64_t cpu_seconds(const struct report *report)
{
    const struct timeline *timeline = &report->usage.timeline;
    int count = timeline_slot_count(timeline);
    int64_t sum_ms = 0;
    for (int i = 0; i < count; i++)
        sum_ms += max64(0, timeline->slots[SERIES_CPU_MS][i]);
    return count > 0 ? (sum_ms + SECOND_MS / 2) / SECOND_MS : UNSET;
}

static void add_unused(const struct report *report, int64_t *amounts)
{
    const struct job_request *request = &report->request;
    int64_t ran_s = max64(0, report->outcome.elapsed_s);
    if (cpu_seconds(report) != UNSET) {
        amounts[COST_ASKED_CORE_S] = core_seconds(report);
        amounts[COST_UNUSED_CORE_S] =
            max64(0, core_seconds(report) - over_job(report, 1, cpu_seconds(report)));
    }
    if (report->usage.peak_kb > 0 && request->mem_mb > 0) {
        amounts[COST_ASKED_MB_S] = over_job(report, (double)request->mem_mb, ran_s);
        amounts[COST_UNUSED_MB_S] = over_job(
            report, (double)(request->mem_mb - divide_up(report->usage.peak_kb, KIB)), ran_s);
    }
    /* A job that was cancelled or preempted might have needed all of its time. */
    if (request->time_limit_s > 0 && report->outcome.exit_code == 0) {
        amounts[COST_ASKED_TIME_S] = min64(request->time_limit_s, MAX_DURATION_MS / SECOND_MS);
        amounts[COST_UNUSED_TIME_S] = max64(0, amounts[COST_ASKED_TIME_S] - ran_s);
    }
}

struct costs costs_of(const struct report *report, enum reason reason)
{
    struct would_have would = would_have(report);
    struct costs costs = {{
        [COST_OBSERVED] = report->observed.is_observed == 1,
        [COST_WOULD_RETRY] = would.retried,
        [COST_WOULD_STOP] = would.stopped,
        [COST_WOULD_REFUSE] = would.refused_memory,
        [COST_WOULD_HARM] = reason == REASON_OK && (would.stopped || would.refused_memory),
        [COST_WOULD_SAVE_CORE_S] =
            reason == REASON_OK
                ? 0
                : over_job(report, (double)max64(1, report->request.cpus), would.saved_s),
        [COST_WOULD_EXTEND] = would.extended,
        [COST_WOULD_KEEP_CORE_S] = would.extended ? core_seconds(report) : 0,
        [COST_RESUMED] = is_resumed(EVIDENCE_OF(report)),
        [COST_CHECKPOINTED_CORE_S] = over_job(report, (double)max64(1, report->request.cpus),
                                              saved_seconds(EVIDENCE_OF(report))),
    }};
    const struct gpu_usage *gpu = &report->usage.gpu;
    if (gpu_percent(gpu) != UNSET) {
        double held = (double)gpu_count(gpu);
        costs.amounts[COST_GPU_S] = over_job(report, held, report->outcome.elapsed_s);
        costs.amounts[COST_IDLE_GPU_S] = over_job(
            report, held * (double)(100 - gpu_percent(gpu)) / 100, report->outcome.elapsed_s);
    }
    if (!reason_is_failure(reason) || is_resumed(EVIDENCE_OF(report)))
        add_unused(report, costs.amounts);
    return costs;
}
