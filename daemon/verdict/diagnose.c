#include "daemon/verdict/diagnose.h"

#include "common/guard_option.h"
#include "common/text.h"
#include "daemon/verdict/advice.h"
#include "daemon/verdict/signatures.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

/* A program that dies of an error prints little more. */
#define LAST_WORDS_LINES 8

static bool state_is(const struct report *report, const char *state)
{
    return strcmp(report->slurm_state, state) == 0;
}

static bool has_failed(const struct report *report)
{
    return report->exit_code > 0 || report->signal > 0 || state_is(report, "FAILED");
}

static bool conclude(struct verdict *verdict, enum reason reason, bool certain)
{
    verdict->reason = reason;
    verdict->certain = certain;
    return true;
}

static void cite_exit(const struct report *report, struct verdict *verdict)
{
    if (report->signal > 0)
        verdict_cite(verdict, "It was ended by signal %" PRId64 " (%s).", report->signal,
                     strsignal((int)min64(report->signal, NSIG)));
    else if (report->exit_code == 127)
        verdict_cite(verdict, "It exited with code 127: a command was not found.");
    else if (report->exit_code > 128 && report->exit_code < 128 + 32)
        verdict_cite(
            verdict,
            "It exited with code %" PRId64 ", as a shell does after signal %" PRId64 " (%s).",
            report->exit_code, report->exit_code - 128, strsignal((int)report->exit_code - 128));
    else if (report->exit_code >= 0)
        verdict_cite(verdict, "It exited with code %" PRId64 ".", report->exit_code);
}

static void cite_output(const struct report *report, struct verdict *verdict)
{
    verdict_cite(verdict, "%s said: %s",
                 report->output_source[0] ? report->output_source : "Its output",
                 report->output_line);
}

static void cite_peak(const struct report *report, struct verdict *verdict)
{
    if (report->peak_kb != UNSET && report->mem_mb != UNSET)
        verdict_cite(verdict, "Its memory peaked at %s of %s.",
                     format_size(divide_up(report->peak_kb, KIB)).text,
                     format_size(report->mem_mb).text);
}

static bool killed_for_memory(const struct report *report, struct verdict *verdict)
{
    if (report->oom_kills <= 0 && !state_is(report, "OUT_OF_MEMORY"))
        return false;
    if (report->oom_kills > 0)
        verdict_cite(
            verdict, "The kernel killed %" PRId64 " process%s of step %s on %s for memory.",
            report->oom_kills, report->oom_kills == 1 ? "" : "es", report->oom_step, report->node);
    else
        verdict_cite(verdict, "Slurm recorded the job as out of memory.");
    cite_peak(report, verdict);
    if (report->stopped_by[0])
        verdict_cite(verdict, "--mem-guard then stopped the whole job.");
    else if (state_is(report, "TIMEOUT"))
        verdict_cite(verdict, "The job then ran on until its time limit.");
    else if (report->exit_code == 0)
        verdict_cite(verdict, "It still exited with code 0, so its results may be incomplete.");
    bool at_guard = TEXT_FIND(report->guard_mode, guard_mode_names) == GUARD_CGROUP;
    advise_memory(report, at_guard ? LIMIT_GUARD : LIMIT_ALLOCATION, UNSET, verdict);
    return conclude(verdict, REASON_OOM, true);
}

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

static bool ended_by_slurm(const struct report *report, struct verdict *verdict)
{
    for (size_t i = 0; i < ARRAY_LENGTH(slurm_endings); i++) {
        if (state_is(report, slurm_endings[i].state)) {
            verdict_cite(verdict, "%s", slurm_endings[i].evidence);
            return conclude(verdict, slurm_endings[i].reason, true);
        }
    }
    return false;
}

static bool timed_out(const struct report *report, struct verdict *verdict)
{
    if (!state_is(report, "TIMEOUT"))
        return false;
    verdict_cite(verdict, "It reached its time limit of %s.",
                 format_clock(report->time_limit_s).text);
    advise_time(report, verdict);
    return conclude(verdict, REASON_TIMEOUT, true);
}

static bool output_shows_refusal(const struct report *report)
{
    int mode = TEXT_FIND(report->guard_mode, guard_mode_names);
    bool guard_refuses = mode == GUARD_ULIMIT || mode == GUARD_VMEM;
    if (report->output_lines_after > LAST_WORDS_LINES)
        return false;
    switch (signatures_kind(report)) {
    case OUTPUT_MEMORY:
        return guard_refuses ||
               (report->mem_mb > 0 && report->output_asked_kb / KIB > report->mem_mb);
    case OUTPUT_MEMORY_MAYBE:
        return guard_refuses && report->process_peak_kb / KIB * 5 >= report->guard_mb * 2;
    case OUTPUT_HEAP:
        return report->mem_mb > 0 && report->peak_kb / KIB * 4 >= report->mem_mb;
    default:
        return false;
    }
}

static bool refused_memory(const struct report *report, struct verdict *verdict)
{
    if (!has_failed(report) || !output_shows_refusal(report))
        return false;
    if (report->guard_mb > 0)
        verdict_cite(verdict, "An allocation was refused under the %s guard.",
                     format_size(report->guard_mb).text);
    cite_output(report, verdict);
    cite_peak(report, verdict);
    advise_memory(report, LIMIT_GUARD, report->output_asked_kb, verdict);
    return conclude(verdict, REASON_OOM, false);
}

/* Slurm sends these signals for a time limit and for scancel alike. */
static bool controller_was_silent(const struct report *report, struct verdict *verdict)
{
    bool may_be_slurms = report->signal == SIGTERM || report->signal == SIGKILL;
    if (report->slurm_state[0] || !may_be_slurms)
        return false;
    cite_exit(report, verdict);
    verdict_cite(verdict, "The controller could not be asked why.");
    return conclude(verdict, REASON_UNKNOWN, false);
}

static bool failed_by_itself(const struct report *report, struct verdict *verdict)
{
    if (!has_failed(report))
        return false;
    cite_exit(report, verdict);
    if (!verdict->evidence[0][0])
        verdict_cite(verdict, "Slurm recorded the job as failed.");
    if (signatures_kind(report) == OUTPUT_ERROR && report->output_lines_after <= LAST_WORDS_LINES)
        cite_output(report, verdict);
    bool looks_like_oom = report->signal == SIGKILL || report->exit_code == 128 + SIGKILL;
    if (looks_like_oom && report->oom_kills == 0)
        verdict_cite(verdict, "The kernel killed nothing in it for memory.");
    else if (looks_like_oom)
        verdict_cite(verdict, "This node does not count a job's kills for memory.");
    if (looks_like_oom)
        cite_peak(report, verdict);
    return conclude(verdict, REASON_ERROR, !looks_like_oom || report->oom_kills == 0);
}

static bool succeeded(const struct report *report, struct verdict *verdict)
{
    if (report->exit_code != 0)
        return false;
    cite_exit(report, verdict);
    return conclude(verdict, REASON_OK, report->slurm_state[0] != '\0');
}

/* In order of cause: the first that holds is the verdict. */
static bool (*const rules[])(const struct report *report, struct verdict *verdict) = {
    killed_for_memory, ended_by_slurm,   timed_out, controller_was_silent,
    refused_memory,    failed_by_itself, succeeded,
};

void diagnose(const struct report *report, struct verdict *verdict)
{
    *verdict = (struct verdict){.reason = REASON_UNKNOWN};
    for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
        if (rules[i](report, verdict))
            return;
    verdict_cite(verdict, "This node did not see how the job ended.");
}
