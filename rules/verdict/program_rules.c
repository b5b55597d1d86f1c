#include "rules/verdict/program_rules.h"

#include "common/exit_status.h"
#include "common/text.h"
#include "common/units.h"
#include "rules/verdict/evidence.h"

#include <inttypes.h>
#include <string.h>

bool never_launched(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_output *output = evidence->output;
    bool had_no_task = evidence->outcome->had_no_task == 1;
    if (!has_failed(evidence) || (!had_no_task && last_words(evidence) != OUTPUT_BAD_SCRIPT))
        return false;
    verdict_cite(verdict, "Slurm could not start its script.");
    if (had_no_task)
        verdict_cite(verdict, "%s",
                     output->likely_line[0] ? output->likely_line
                                            : "Its node's slurmd log says why.");
    else
        cite_output(evidence, verdict);
    const char *interpreter = evidence->submission->interpreter;
    if (!had_no_task && interpreter[0]) {
        verdict_cite(verdict, "Its first line is: %s", interpreter);
        advise(verdict, strchr(interpreter, '\r')
                            ? "Save the script with Unix line ends."
                            : "Check that this interpreter is on the compute nodes.");
    }
    return conclude_with_hint(verdict, HINT_LAUNCH, had_no_task);
}

/* The signal that ended the script, or the command that it ran last; or 0. */
static int64_t fatal_signal(const struct evidence *evidence)
{
    return evidence->outcome->signal > 0 ? evidence->outcome->signal
                                         : signal_of_exit_code(evidence->outcome->exit_code);
}

static enum hint hint_for(const struct evidence *evidence)
{
    static const enum hint by_words[OUTPUT_KIND_COUNT] = {
        [OUTPUT_GPU_MEMORY] = HINT_GPU_MEMORY,
        [OUTPUT_COLLECTIVE_TIMEOUT] = HINT_COLLECTIVE_TIMEOUT,
        [OUTPUT_DISK_FULL] = HINT_DISK_FULL,
        [OUTPUT_THREAD] = HINT_PROCESS_LIMIT,
        [OUTPUT_PROCESS_LIMIT] = HINT_PROCESS_LIMIT,
        [OUTPUT_OPEN_FILES] = HINT_OPEN_FILES,
        [OUTPUT_FILE_SIZE] = HINT_FILE_SIZE,
        [OUTPUT_MISSING_LIBRARY] = HINT_MISSING_LIBRARY,
        [OUTPUT_LICENSE] = HINT_LICENSE,
        [OUTPUT_ILLEGAL_INSTRUCTION] = HINT_ILLEGAL_INSTRUCTION,
    };
    int64_t signal = fatal_signal(evidence);
    if (signal == 0 && last_words(evidence) == OUTPUT_IGNORE)
        signal = max64(evidence->usage->failed_step_signal, evidence->usage->crash_signal);
    /* Some runtimes end on an illegal instruction on purpose, after they have said why. */
    if (signal == SIGILL && last_words(evidence) != OUTPUT_ERROR)
        return HINT_ILLEGAL_INSTRUCTION;
    /* The others time out when a rank crashes. Their own end is an abort. */
    if (last_words(evidence) == OUTPUT_COLLECTIVE_TIMEOUT &&
        evidence->usage->failed_step_signal > 0 && evidence->usage->failed_step_signal != SIGABRT)
        return HINT_NONE;
    return signal == SIGXFSZ ? HINT_FILE_SIZE : by_words[last_words(evidence)];
}

static void cite_ulimit(const struct job_usage *usage, enum hint hint, struct verdict *verdict)
{
    const struct {
        enum hint hint;
        int64_t value;
        const char *option, *unit;
    } limits[] = {
        {HINT_PROCESS_LIMIT, usage->max_processes, "-u", ""},
        {HINT_OPEN_FILES, usage->max_open_files, "-n", ""},
        {HINT_FILE_SIZE, usage->max_file_kb, "-f", " KiB"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(limits); i++)
        if (limits[i].hint == hint && limits[i].value != UNSET)
            verdict_cite(verdict, "Its ulimit %s was %" PRId64 "%s.", limits[i].option,
                         limits[i].value, limits[i].unit);
}

static void cite_status(struct verdict *verdict, const char *subject, int64_t exit_code,
                        int64_t signal)
{
    if (signal > 0)
        verdict_cite(verdict, "%s was ended by signal %" PRId64 " (%s).", subject, signal,
                     strsignal((int)min64(signal, NSIG)));
    else
        verdict_cite(verdict, "%s exited with code %" PRId64 ".", subject, exit_code);
}

/* Returns whether there was a step or a child to name. */
static bool cite_failed_part(const struct job_usage *usage, struct verdict *verdict)
{
    char subject[128] = "";
    if (usage->failed_step[0]) {
        TEXT_APPEND(subject, "Its step %s (%s)", usage->failed_step, usage->failed_step_program);
        cite_status(verdict, subject, usage->failed_step_exit_code, usage->failed_step_signal);
    } else if (usage->crash_signal > 0) {
        TEXT_APPEND(subject, "Its process %s", usage->crashed_program);
        cite_status(verdict, subject, UNSET, usage->crash_signal);
    }
    return subject[0];
}

static void cite_failure(const struct evidence *evidence, struct verdict *verdict)
{
    cite_cause(evidence, verdict);
    if (evidence->outcome->signal <= 0)
        cite_failed_part(evidence->usage, verdict);
    cite_exit(evidence, verdict);
}

bool named_its_failure(const struct evidence *evidence, struct verdict *verdict)
{
    enum hint hint = hint_for(evidence);
    if (!has_failed(evidence) || hint == HINT_NONE)
        return false;
    cite_cause(evidence, verdict);
    cite_ulimit(evidence->usage, hint, verdict);
    /* The loader exits as a shell does for a command that it cannot find. */
    if (hint != HINT_MISSING_LIBRARY)
        cite_exit(evidence, verdict);
    advise(verdict, last_words(evidence) ? evidence->output->advice : NULL);
    return conclude_with_hint(verdict, hint, false);
}

bool lost_a_connection(const struct evidence *evidence, struct verdict *verdict)
{
    enum output_kind kind = last_words(evidence);
    int64_t signal = evidence->usage->failed_step_signal;
    /* The others lose their connections when a rank crashes. A library that gives up aborts. */
    if (!has_failed(evidence) || !kind_is_of_network(kind) || (signal > 0 && signal != SIGABRT))
        return false;
    cite_failure(evidence, verdict);
    if (evidence->output->is_own_host == 1) {
        advise(verdict, "Nothing listens on that port of its own node, so this is no fault of the "
                        "network. Check that the server has started.");
        return conclude(verdict, REASON_ERROR, false);
    }
    if (kind == OUTPUT_OFFLINE)
        return conclude_with_hint(verdict, HINT_OFFLINE, false);
    advise(verdict, evidence->output->advice[0] ? evidence->output->advice
                                                : "Check that the other end is up.");
    return kind == OUTPUT_REFUSED ? conclude_with_hint(verdict, HINT_CONNECTION_REFUSED, false)
                                  : conclude(verdict, REASON_NETWORK, false);
}

bool failed_by_itself(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_usage *usage = evidence->usage;
    if (!has_failed(evidence))
        return false;
    cite_failure(evidence, verdict);
    if (last_words(evidence) == OUTPUT_ERROR)
        TEXT_COPY(verdict->advice, evidence->output->advice);
    if (usage->refusals > 0)
        verdict_cite(verdict, "The kernel had refused %s an allocation of %s, but it went on.",
                     usage->refused_program, format_size(max64(1, usage->refused_kb / KIB)).text);
    if (may_be_the_guard(evidence))
        TEXT_APPEND(
            verdict->advice,
            "%sNo cause is in sight, and the guard of %s may be it: a program can fail in "
            "silence when it is refused memory. To find out, run it with --mem-guard=watch.",
            verdict->advice[0] ? " " : "", format_size(evidence->request->guard_mb).text);
    bool looks_like_oom = fatal_signal(evidence) == SIGKILL;
    if (looks_like_oom) {
        verdict_cite(verdict, usage->oom_kills == 0
                                  ? "The kernel killed nothing in it for memory."
                                  : "This node does not count a job's kills for memory.");
        cite_peak(evidence, verdict);
    }
    return conclude(verdict, REASON_ERROR, !looks_like_oom || usage->oom_kills == 0);
}

bool hid_a_failure(const struct evidence *evidence, struct verdict *verdict)
{
    const struct job_usage *usage = evidence->usage;
    const struct job_output *output = evidence->output;
    /* Where the witness saw every process end well, the words were those of a recovery, or data. */
    bool all_ended_well =
        usage->bad_exits == 0 && usage->crash_signal <= 0 && evidence->request->node_count <= 1;
    bool has_words = output->crash_line[0] && !all_ended_well;
    if (evidence->outcome->exit_code != 0 ||
        (!has_words && !usage->failed_step[0] && usage->crash_signal <= 0))
        return false;
    bool is_certain = cite_failed_part(usage, verdict);
    if (has_words)
        cite_death(output, verdict);
    verdict_cite(verdict, "The script went on, and exited with code 0.");
    return conclude_with_hint(verdict, HINT_HIDDEN_FAILURE, is_certain);
}
