#include "rules/verdict/diagnose.h"

#include "common/text.h"
#include "rules/verdict/activity.h"
#include "rules/verdict/advice.h"
#include "rules/verdict/memory_rules.h"

#include <inttypes.h>
#include <signal.h>

static const struct {
    const char *state;
    enum reason reason;
    const char *evidence;
} slurm_endings[] = {
    {"CANCELLED", REASON_CANCELLED, "Slurm recorded the job as cancelled."},
    {"PREEMPTED", REASON_PREEMPTED, "Slurm preempted the job."},
    {"REQUEUED", REASON_PREEMPTED, "The job was put back in the queue while it ran."},
    {"NODE_FAIL", REASON_NODE_FAIL, "Slurm recorded that one of its nodes failed."},
    {"BOOT_FAIL", REASON_NODE_FAIL, "Slurm recorded that one of its nodes did not boot."},
    {"DEADLINE", REASON_TIMEOUT, "It reached its --deadline."},
};

static bool lost_its_node(const struct report *report, struct verdict *verdict)
{
    if (!report->failed_node[0])
        return false;
    verdict_cite(verdict, "Its node %s went down while it ran.", report->failed_node);
    advise_other_node(report, "The job did nothing wrong.", verdict);
    return conclude(verdict, REASON_NODE_FAIL, true, NULL);
}

static bool ended_by_slurm(const struct report *report, struct verdict *verdict)
{
    /* Under a grace time, the job is signalled while it still counts as running. */
    if (report->preempted == 1 && (has_failed(report) || state_is(report, "TIMEOUT"))) {
        verdict_cite(verdict, "Slurm had told the job to make way for another.");
        return conclude(verdict, REASON_PREEMPTED, true, NULL);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(slurm_endings); i++) {
        if (state_is(report, slurm_endings[i].state)) {
            verdict_cite(verdict, "%s", slurm_endings[i].evidence);
            return conclude(verdict, slurm_endings[i].reason, true, NULL);
        }
    }
    return false;
}

static bool stalled(const struct report *report, struct verdict *verdict)
{
    if (report->stalled_s <= 0)
        return false;
    verdict_cite(
        verdict, "%s made no CPU or I/O progress for %s, so --stall-limit stopped it.",
        report->stopped_by[0] ? "It" : "One of its steps",
        format_duration(min64(report->stalled_s, MAX_DURATION_MS / SECOND_MS) * SECOND_MS).text);
    if (report->waiting_on[0])
        verdict_cite(verdict, "Waiting were: %s.", report->waiting_on);
    if (last_words(report) == OUTPUT_NETWORK)
        cite_output(report, verdict);
    advise_other_node(report, "Check what it was waiting on.", verdict);
    return conclude(verdict, REASON_STALL, true, NULL);
}

/* Cites what held the job up, advises on it, and returns the hint. */
static const char *explain_slowness(const struct report *report, struct verdict *verdict)
{
    struct activity activity = activity_of(report);
    struct label span = format_duration(activity.span_ms);
    switch (activity.kind) {
    case ACTIVITY_CPU_BOUND:
        verdict_cite(verdict, "For its last %s it was busy on %.1f of its %" PRId64 " CPU%s.",
                     span.text, activity.busy_cpus, max64(1, report->cpus),
                     report->cpus > 1 ? "s" : "");
        advise_time(report, verdict);
        return "cpu-bound";
    case ACTIVITY_TOO_FEW_CPUS:
        verdict_cite(
            verdict, "For its last %s, %.0f threads wanted to run on its %" PRId64 " CPU%s.",
            span.text, activity.runnable_threads, report->cpus, report->cpus > 1 ? "s" : "");
        advise_cpus(report, activity.runnable_threads, verdict);
        return "too-few-cpus";
    case ACTIVITY_IO_WAIT:
        verdict_cite(verdict,
                     "For its last %s it mostly waited for I/O, and moved %.1f MiB a second.",
                     span.text, activity.io_kb_per_s / 1024);
        TEXT_COPY(verdict->advice, "Faster or node-local storage would help; more CPUs would not.");
        advise_time(report, verdict);
        return "io-wait";
    case ACTIVITY_MEMORY_PRESSURE:
        verdict_cite(
            verdict,
            "For its last %s it was short of memory, and went to disk for it %.0f times a second.",
            span.text, activity.faults_per_s);
        cite_peak(report, verdict);
        TEXT_COPY(verdict->advice, "It needs more memory, not more time.");
        advise_memory(report, LIMIT_ALLOCATION, UNSET, verdict);
        return "memory-pressure";
    case ACTIVITY_IDLE:
        verdict_cite(verdict, "For its last %s it used almost no CPU and did almost no I/O.",
                     span.text);
        advise_other_node(
            report, "More time may not help; --stall-limit would stop such a wait early.", verdict);
        return "idle";
    default:
        advise_time(report, verdict);
        return NULL;
    }
}

static bool timed_out(const struct report *report, struct verdict *verdict)
{
    if (!state_is(report, "TIMEOUT"))
        return false;
    verdict_cite(verdict, "It reached its time limit of %s.",
                 format_clock(report->time_limit_s).text);
    return conclude(verdict, REASON_TIMEOUT, true, explain_slowness(report, verdict));
}

/* Slurm sends these signals for a time limit and for scancel alike. */
static bool controller_was_silent(const struct report *report, struct verdict *verdict)
{
    bool may_be_slurms = report->signal == SIGTERM || report->signal == SIGKILL;
    if (report->slurm_state[0] || !may_be_slurms)
        return false;
    cite_exit(report, verdict);
    verdict_cite(verdict, "The controller could not be asked why.");
    return conclude(verdict, REASON_UNKNOWN, false, NULL);
}

static const struct {
    enum output_kind kind;
    enum reason reason;
    const char *advice;
} named_failures[] = {
    {OUTPUT_GPU_MEMORY, REASON_ERROR,
     "The GPU ran out of memory, so more --mem will not help. Use smaller batches, or a GPU with "
     "more memory."},
    {OUTPUT_DISK_FULL, REASON_ERROR,
     "A disk is full, or a quota is exceeded. Free some space, or write elsewhere."},
    {OUTPUT_NETWORK, REASON_NETWORK, "Check that the other end is up."},
};

static bool named_its_failure(const struct report *report, struct verdict *verdict)
{
    for (size_t i = 0; i < ARRAY_LENGTH(named_failures) && has_failed(report); i++) {
        enum reason reason = named_failures[i].reason;
        if (last_words(report) != named_failures[i].kind)
            continue;
        cite_output(report, verdict);
        cite_exit(report, verdict);
        const char *advice =
            report->output_advice[0] ? report->output_advice : named_failures[i].advice;
        if (reason == REASON_NETWORK)
            advise_other_node(report, advice, verdict);
        else
            TEXT_COPY(verdict->advice, advice);
        return conclude(verdict, reason, false,
                        reason == REASON_ERROR ? report->output_kind : NULL);
    }
    return false;
}

static bool failed_by_itself(const struct report *report, struct verdict *verdict)
{
    if (!has_failed(report))
        return false;
    cite_exit(report, verdict);
    if (last_words(report) == OUTPUT_ERROR) {
        cite_output(report, verdict);
        TEXT_COPY(verdict->advice, report->output_advice);
    }
    if (report->refusals > 0)
        verdict_cite(verdict, "The kernel had refused %s an allocation of %s, but it went on.",
                     report->refused_program, format_size(max64(1, report->refused_kb / KIB)).text);
    bool looks_like_oom = report->signal == SIGKILL || report->exit_code == 128 + SIGKILL;
    if (looks_like_oom) {
        verdict_cite(verdict, report->oom_kills == 0
                                  ? "The kernel killed nothing in it for memory."
                                  : "This node does not count a job's kills for memory.");
        cite_peak(report, verdict);
    }
    return conclude(verdict, REASON_ERROR, !looks_like_oom || report->oom_kills == 0, NULL);
}

static bool succeeded(const struct report *report, struct verdict *verdict)
{
    if (report->exit_code != 0)
        return false;
    cite_exit(report, verdict);
    return conclude(verdict, REASON_OK, report->slurm_state[0] != '\0', NULL);
}

/* In order of cause: the first that holds is the verdict. */
static bool (*const rules[])(const struct report *report, struct verdict *verdict) = {
    killed_by_kernel,
    killed_by_polling,
    killed_on_other_node,
    lost_its_node,
    ended_by_slurm,
    failed_on_refusal,
    stalled,
    timed_out,
    controller_was_silent,
    filled_own_heap,
    named_its_failure,
    failed_by_itself,
    succeeded_despite_refusal,
    succeeded,
};

void diagnose(const struct report *report, struct verdict *verdict)
{
    *verdict = (struct verdict){.reason = REASON_UNKNOWN};
    for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
        if (rules[i](report, verdict))
            return;
    verdict_cite(verdict, "No node saw how the job ended.");
}
