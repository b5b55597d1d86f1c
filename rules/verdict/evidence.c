#include "rules/verdict/evidence.h"

#include "common/text.h"
#include "rules/verdict/activity.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define WAITING_REPEATS 3
#define BUSY_GPU_PERCENT 10

bool has_failed(const struct evidence *evidence)
{
    return evidence->outcome->exit_code > 0 || evidence->outcome->signal > 0 ||
           evidence->outcome->slurm_state == STATE_FAILED;
}

int64_t polled_peak_kb(const struct evidence *evidence)
{
    if (evidence->request->slurm_polls_memory != 1)
        return 0;
    int64_t mapped_kb =
        evidence->request->slurm_polls_mapped == 1 ? evidence->usage->peak_mapped_kb : 0;
    return max64(0, evidence->usage->peak_kb) + max64(0, mapped_kb);
}

enum output_kind last_words(const struct evidence *evidence)
{
    return output_is_cause(evidence->output) ? evidence->output->kind : OUTPUT_IGNORE;
}

const char *stall_limit_name(const struct evidence *evidence)
{
    return evidence->request->stall_limit_is_default == 1 ? "the site's stall limit"
                                                          : "--stall-limit";
}

void cite_exit(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->outcome->signal > 0)
        verdict_cite(verdict, "It was ended by signal %" PRId64 " (%s).", evidence->outcome->signal,
                     strsignal((int)min64(evidence->outcome->signal, NSIG)));
    else if (evidence->outcome->exit_code == 127)
        verdict_cite(verdict, "It exited with code 127: a command was not found.");
    else if (evidence->outcome->exit_code > 128 && evidence->outcome->exit_code < 128 + 32)
        verdict_cite(verdict,
                     "It exited with code %" PRId64 ", as a shell does after signal %" PRId64
                     " (%s).",
                     evidence->outcome->exit_code, evidence->outcome->exit_code - 128,
                     strsignal((int)evidence->outcome->exit_code - 128));
    else if (evidence->outcome->exit_code >= 0)
        verdict_cite(verdict, "It exited with code %" PRId64 ".", evidence->outcome->exit_code);
    else if (evidence->outcome->slurm_state == STATE_FAILED)
        verdict_cite(verdict, "Slurm recorded the job as failed.");
}

bool has_rlimit(const struct evidence *evidence)
{
    return evidence->request->guard_mode == GUARD_ULIMIT ||
           evidence->request->guard_mode == GUARD_VMEM;
}

bool may_be_the_guard(const struct evidence *evidence)
{
    enum output_kind kind = last_words(evidence);
    bool has_cause =
        (kind != OUTPUT_IGNORE && kind != OUTPUT_CRASH) || evidence->output->likely_line[0];
    return has_failed(evidence) && has_rlimit(evidence) && evidence->usage->refusals == UNSET &&
           !has_cause;
}

const char *without_spool_path(const char *line)
{
    static const char name[] = "/slurm_script:";
    const char *found = line[0] == '/' ? strstr(line, name) : NULL;
    return found ? found + strlen(name) + (found[strlen(name)] == ' ') : line;
}

static void cite_line(const struct job_output *output, const char *source, const char *line,
                      struct verdict *verdict)
{
    char lead[400] = "";
    TEXT_APPEND(lead, "%s",
                source[0]                          ? source
                : without_spool_path(line) != line ? "Its script"
                                                   : "Its output");
    if (output->culprit[0])
        TEXT_APPEND(lead, ", in %s,", output->culprit);
    if (output->log[0])
        TEXT_APPEND(lead, "%s in %s,", output->culprit[0] ? "" : ",", basename(output->log));
    TEXT_APPEND(lead, " said");
    verdict_quote(verdict, lead, without_spool_path(line));
}

void cite_output(const struct evidence *evidence, struct verdict *verdict)
{
    cite_line(evidence->output, evidence->output->source, evidence->output->line, verdict);
}

void cite_death(const struct job_output *output, struct verdict *verdict)
{
    if (!output->crash_line[0])
        return;
    cite_line(output, "", output->other_line, verdict);
    cite_line(output, output->crash_source, output->crash_line, verdict);
    for (size_t i = 0; i < OUTPUT_DETAILS; i++)
        verdict_quote(verdict, "and then", without_spool_path(output->details[i]));
}

static void cite_last_lines(const struct job_output *output, struct verdict *verdict)
{
    const char *lead = output->log[0] ? "Its log ended with" : "Its output ended with";
    if (output->last_lines[0][0])
        verdict_cite(verdict, "No line is clearly the cause.");
    for (size_t i = OUTPUT_LAST_LINES; i-- > 0;) {
        verdict_quote(verdict, lead, without_spool_path(output->last_lines[i]));
        lead = output->last_lines[i][0] ? "and then" : lead;
    }
}

const char *cause_line(const struct job_output *output)
{
    bool is_weak = output->kind == OUTPUT_CRASH || output->kind == OUTPUT_AFTERMATH;
    if (output_is_cause(output) && !(is_weak && output->likely_line[0]))
        return without_spool_path(output->line);
    return without_spool_path(output->likely_line[0] ? output->likely_line : output->last_lines[0]);
}

void cite_cause(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_output *output = evidence->output;
    if (output->last_lines[0][0] && !output_is_cause(output)) {
        cite_last_lines(output, verdict);
        verdict_quote(verdict, "Before that, it said",
                      without_spool_path(output->line[0] ? output->line : output->likely_line));
        verdict_quote(verdict, "Its launcher said", output->launcher_line);
    } else {
        cite_line(output, "", output->likely_line, verdict);
        if (output->likely_line[0] && !output->source[0])
            verdict_quote(verdict, "and then", without_spool_path(output->line));
        cite_output(evidence, verdict);
        /* Of the five lines, one is kept for each of the next two. */
        int others = !!output->likely_line[0] + !!output->line[0] + !!output->other_line[0] +
                     !!output->setup_line[0];
        for (int i = 0; i < OUTPUT_DETAILS && others + i < QUOTED_MAX; i++)
            verdict_quote(verdict, "and then", without_spool_path(output->details[i]));
        if (strcmp(output->other_line, output->setup_line) != 0)
            verdict_quote(verdict, "It also said", without_spool_path(output->other_line));
        if (!verdict->quoted[0][0])
            verdict_quote(verdict, "Its launcher said", output->launcher_line);
    }
    verdict_quote(verdict, "Its first error was", without_spool_path(output->setup_line));
}

bool waited_for_network(const struct evidence *evidence)
{
    enum hint activity = activity_of(evidence).kind;
    bool was_at_work = activity == HINT_CPU_BOUND || activity == HINT_TOO_FEW_CPUS ||
                       gpu_percent(&evidence->usage->gpu) >= BUSY_GPU_PERCENT;
    return kind_is_of_network(last_words(evidence)) &&
           evidence->output->repeats >= WAITING_REPEATS &&
           (evidence->usage->stalled_s > 0 ||
            (evidence->outcome->slurm_state == STATE_TIMEOUT && !was_at_work));
}

void cite_peak(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->usage->peak_kb != UNSET && evidence->request->mem_mb != UNSET)
        verdict_cite(verdict, "Its memory peaked at %s of %s.",
                     format_size(divide_up(evidence->usage->peak_kb, KIB)).text,
                     format_size(evidence->request->mem_mb).text);
}

void advise(struct verdict *verdict, const char *sentence)
{
    if (sentence && *sentence)
        TEXT_APPEND(verdict->advice, "%s%s", verdict->advice[0] ? " " : "", sentence);
}

bool conclude(struct verdict *verdict, enum reason reason, bool certain)
{
    verdict->reason = reason;
    verdict->certain = certain;
    return true;
}

bool conclude_with_hint(struct verdict *verdict, enum hint hint, bool certain)
{
    verdict->hint = hint;
    if (!verdict->advice[0])
        advise(verdict, hints[hint].advice);
    return conclude(verdict, hints[hint].reason, certain);
}
