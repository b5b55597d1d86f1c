#include "rules/verdict/slice_rules.h"

#include "common/signal_names.h"
#include "common/text.h"
#include "rules/slices.h"
#include "rules/verdict/advice.h"

#include <signal.h>

/* The controller looks at time limits this often, and so sends a warning up to this much early. */
#define WARNING_EARLY_S 30
#define SHELL_SIGNAL_BASE 128
/* A job that fails within this long has failed at start-up, and not on its warning. */
#define SHORTEST_SLICE_S 2

/* Seconds after the job's start at which Slurm could first send its --signal warning. */
static int64_t warning_due_s(const struct job_request *request)
{
    return request->time_limit_s - request->warning_s - WARNING_EARLY_S - 1;
}

static bool may_be_warned(const struct evidence *evidence)
{
    const struct job_request *request = evidence->request;
    /* Without B:, only steps get the signal. */
    int64_t step_end_ms = evidence->usage->step_end_ms;
    bool has_receiver =
        request->warns_script == 1 || request->node_count > 1 ||
        (step_end_ms != UNSET &&
         (step_end_ms - evidence->job->start_ms) / SECOND_MS + 1 >= warning_due_s(request));
    /* was_warned is known only if we sent the signal. For Slurm's own, go by when it was due. */
    bool has_come =
        evidence->outcome->was_warned != UNSET
            ? evidence->outcome->was_warned == 1
            : request->time_limit_s > 0 && evidence->outcome->elapsed_s >= warning_due_s(request);
    return request->warning_signal > 0 && has_receiver && has_come;
}

static void cite_warning(const struct evidence *evidence, const char *verb, struct verdict *verdict)
{
    const struct job_request *request = evidence->request;
    verdict_cite(verdict,
                 "It %s after %s, when its --signal warning (%s) %s, before its time limit of %s.",
                 verb, format_clock(evidence->outcome->elapsed_s).text,
                 signal_name(request->warning_signal).text,
                 evidence->outcome->was_warned == 1 ? "had come" : "was due",
                 format_clock(request->time_limit_s).text);
}

bool requeued_itself(const struct evidence *evidence, struct verdict *verdict)
{
    const struct outcome *outcome = evidence->outcome;
    bool has_warning = evidence->request->warning_signal > 0;
    if (outcome->slurm_state != STATE_REQUEUED || outcome->preempted == 1 ||
        !(has_warning ? may_be_warned(evidence) : evidence->submission->script_requeues == 1))
        return false;
    if (has_warning)
        cite_warning(evidence, "was put back in the queue", verdict);
    else
        verdict_cite(verdict, "It was put back in the queue while it ran, and its script has the "
                              "command for that.");
    verdict_cite(verdict, "So it most likely requeued itself, and it is left alone.");
    return conclude_with_hint(verdict, HINT_SELF_REQUEUED, false);
}

static bool died_of(const struct outcome *outcome, int64_t signal)
{
    return outcome->signal == signal || outcome->exit_code == SHELL_SIGNAL_BASE + signal;
}

static bool has_crashed(const struct outcome *outcome)
{
    return died_of(outcome, SIGSEGV) || died_of(outcome, SIGBUS) || died_of(outcome, SIGFPE) ||
           died_of(outcome, SIGABRT);
}

static bool has_ended_on_warning(const struct evidence *evidence)
{
    const struct outcome *outcome = evidence->outcome;
    if (!may_be_warned(evidence) || (!has_failed(evidence) && outcome->exit_code != 0))
        return false;
    if (died_of(outcome, evidence->request->warning_signal))
        return true;
    /* A job that has finished may remove its checkpoints. */
    bool has_cleaned_up =
        evidence->checkpoint->first.files > 0 && evidence->checkpoint->last.files == 0;
    if (has_crashed(outcome) || (has_cleaned_up && !has_failed(evidence)))
        return false;
    if (outcome->was_warned == 1)
        return true;
    if (has_failed(evidence))
        return outcome->elapsed_s >= SHORTEST_SLICE_S && !evidence->output->likely_line[0] &&
               last_words(evidence) != OUTPUT_ERROR;
    /* If the warning was due from the start, the time of its end shows nothing. */
    return warning_due_s(evidence->request) >= SHORTEST_SLICE_S ||
           progress_of(evidence) == PROGRESS_MADE;
}

bool ended_on_warning(const struct evidence *evidence, struct verdict *verdict)
{
    bool resumes = evidence->checkpoint->path[0];
    if (!has_ended_on_warning(evidence) || (!has_failed(evidence) && !resumes))
        return false;
    bool was_killed = died_of(evidence->outcome, evidence->request->warning_signal);
    cite_warning(evidence, "ended", verdict);
    cite_exit(evidence, verdict);
    if (has_failed(evidence) &&
        (output_is_cause(evidence->output) || evidence->output->likely_line[0]))
        cite_cause(evidence, verdict);
    if (was_killed)
        advise(verdict, "It has no handler for that signal, so the warning killed it.");
    if (!resumes)
        advise(verdict, "If it saves checkpoints, --retry-from=PATH resumes it.");
    advise_time(evidence, verdict);
    return conclude_with_hint(verdict, HINT_WARNED, was_killed);
}

static void cite_progress(const struct evidence *evidence, struct verdict *verdict)
{
    const char *path = evidence->checkpoint->path;
    int64_t lost_s = max64(0, evidence->outcome->elapsed_s) - saved_seconds(evidence);
    switch (progress_of(evidence)) {
    case PROGRESS_MADE:
        if (verdict->reason != REASON_TIMEOUT && !gives_retries_back(evidence))
            verdict_cite(verdict,
                         "It wrote its checkpoint only as it failed, so that may be cut off.");
        else
            verdict_cite(verdict, "Its checkpoint advanced, last %s before its end.",
                         format_duration(max64(1, lost_s) * SECOND_MS).text);
        break;
    case PROGRESS_STARTED_OVER:
        verdict_cite(verdict,
                     "It never read the checkpoint in %s, and wrote one that is no further on.",
                     path);
        break;
    case PROGRESS_NONE:
        verdict_cite(verdict, "It saved nothing new in %s%s.", path,
                     evidence->checkpoint->last.skipped > 0
                         ? ", but for logs or a file that it never finished"
                         : "");
        break;
    case PROGRESS_NO_FILE:
        verdict_cite(verdict, "There is no checkpoint at %s.", path);
        break;
    case PROGRESS_UNSEEN:
        verdict_cite(verdict, "Its checkpoint could not be looked at: %s.",
                     evidence->checkpoint->failure);
        break;
    default:
        break;
    }
}

static void replace_advice(struct verdict *verdict, const char *advice)
{
    TEXT_COPY(verdict->advice, advice);
    verdict->ask = (struct ask){0};
}

void add_slice_to_verdict(const struct evidence *evidence, struct verdict *verdict)
{
    static const char *const timeout_advice[] = {
        [PROGRESS_UNSEEN] = "Point --retry-from at a small file that changes with each checkpoint.",
        [PROGRESS_NO_FILE] =
            "Check that --retry-from names where it saves, and that it saves in time.",
        [PROGRESS_NONE] = "Check that it loads its checkpoint, and saves a new one in time.",
        [PROGRESS_STARTED_OVER] = "It starts over each time: have it load its checkpoint.",
        [PROGRESS_MADE] = "Submit it again, and it goes on from its checkpoint.",
    };
    enum progress progress = progress_of(evidence);
    if (verdict->reason == REASON_OK) {
        if (!has_ended_on_warning(evidence))
            return;
        cite_warning(evidence, "ended", verdict);
        advise(verdict,
               "If it only saved its work, --retry-from=PATH would resume it until it is done.");
        return;
    }
    if (verdict->reason != REASON_CANCELLED && evidence->outcome->never_started != 1)
        cite_progress(evidence, verdict);
    if (is_resumed(evidence)) {
        verdict->hint = HINT_RESUMED;
        replace_advice(verdict, "");
    } else if (verdict->reason == REASON_TIMEOUT && progress != PROGRESS_NOT_ASKED) {
        replace_advice(verdict, timeout_advice[progress]);
    }
}
