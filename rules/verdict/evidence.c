#include "rules/verdict/evidence.h"

#include "common/text.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

/* A program that dies of an error prints little more. */
#define LAST_WORDS_LINES 8

bool state_is(const struct report *report, const char *slurm_state)
{
    /* A requeue just before the time limit stands in for it. */
    bool was_at_limit = report->action.at_time_limit == 1 &&
                        strcmp(report->slurm_state, "RUNNING") == 0 &&
                        strcmp(report->action.state, ACTION_STOPPED) != 0;
    return strcmp(was_at_limit ? "TIMEOUT" : report->slurm_state, slurm_state) == 0;
}

bool has_failed(const struct report *report)
{
    return report->exit_code > 0 || report->signal > 0 || state_is(report, "FAILED");
}

enum output_kind last_words(const struct report *report)
{
    return report->output_lines_after <= LAST_WORDS_LINES ? signatures_kind(report) : OUTPUT_IGNORE;
}

void cite_exit(const struct report *report, struct verdict *verdict)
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
    else if (state_is(report, "FAILED"))
        verdict_cite(verdict, "Slurm recorded the job as failed.");
}

void cite_output(const struct report *report, struct verdict *verdict)
{
    verdict_cite(verdict, "%s said: %s",
                 report->output_source[0] ? report->output_source : "Its output",
                 report->output_line);
}

void cite_peak(const struct report *report, struct verdict *verdict)
{
    if (report->peak_kb != UNSET && report->mem_mb != UNSET)
        verdict_cite(verdict, "Its memory peaked at %s of %s.",
                     format_size(divide_up(report->peak_kb, KIB)).text,
                     format_size(report->mem_mb).text);
}

bool conclude(struct verdict *verdict, enum reason reason, bool certain, const char *hint)
{
    verdict->reason = reason;
    verdict->certain = certain;
    TEXT_COPY(verdict->hint, hint);
    return true;
}
