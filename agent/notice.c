#include "agent/notice.h"

#include "agent/output.h"
#include "common/clock.h"
#include "common/text.h"
#include "rules/verdict/evidence.h"

/* Once its job has ended, srun drops the output that has not reached it yet. */
#define SRUN_OUTPUT_MS 300

static bool is_warning(const struct verdict *verdict)
{
    return verdict->reason == REASON_OK && verdict->hint != HINT_NONE &&
           verdict->hint != HINT_IDLE_GPU;
}

/* A job that never asked for retries hears of them only when it gets one. */
static bool tells_action(const struct report *report)
{
    bool has_asked = report->policy.retry_options[0] && report->policy.retry_is_default != 1;
    return has_asked || report->files.bars_rerun == 1
               ? report->action.state != ACTION_NONE
               : report->action.state != ACTION_NONE && report->action.requeuer == REQUEUED_BY_US;
}

static bool is_wanted(const struct job *job)
{
    const struct report *report = &job->report;
    enum reason reason = job->verdict.reason;
    bool is_unclear_without_us = reason == REASON_OOM || reason == REASON_TIMEOUT ||
                                 reason == REASON_STALL ||
                                 (job->verdict.hint == HINT_GPU_FAULT && job->verdict.certain) ||
                                 job->verdict.hint == HINT_MISSING_RESULT ||
                                 job->verdict.hint == HINT_LEFTOVERS || report->usage.oom_kills > 0;
    /* The shell has reported a crash already, so only a job that asked for something is warned. */
    bool warns = is_warning(&job->verdict) &&
                 (job->verdict.hint != HINT_HIDDEN_FAILURE || report->request.has_options == 1);
    bool suspects_guard =
        reason == REASON_ERROR &&
        (job->verdict.hint == HINT_NONE || job->verdict.hint == HINT_RESERVED_MEMORY) &&
        report->request.guard_is_default != 1 && may_be_the_guard(EVIDENCE_OF(report));
    /* A job with our options that exits 0 at its warning may believe that it will be resumed. */
    bool has_advice = reason == REASON_OK && job->verdict.hint == HINT_NONE &&
                      job->verdict.advice[0] && report->request.has_options == 1;
    if (report->observed.is_observed == 1 ||
        !(warns || has_advice || suspects_guard || is_unclear_without_us || tells_action(report)))
        return false;
    const struct site *site = job_site(job);
    return site->mode == MODE_ON && (site->notices || report->request.has_options != 0);
}

static void add_line(char notice[NOTICE_SIZE], const char *sentence)
{
    char line[SENTENCE_SIZE];
    TEXT_COPY(line, sentence);
    if (line[0])
        text_append(notice, NOTICE_SIZE, "retryd: %s\n", text_defang(line));
}

bool notice_write(struct job *job, const struct call *step)
{
    const struct report *report = &job->report;
    const struct verdict *verdict = &job->verdict;
    if (!is_wanted(job))
        return false;

    /* The job's last line may be unfinished. */
    char text[NOTICE_SIZE] = "\n";
    if (is_warning(verdict))
        TEXT_APPEND(
            text, "retryd: Warning: job %s succeeded, but %s.\n", job_label(&report->job).text,
            verdict->hint == HINT_LEFTOVERS ? "perhaps with wrong results" : "a part of it failed");
    else
        TEXT_APPEND(text, "retryd: Job %s %s (%s).\n", job_label(&report->job).text,
                    verdict_phrase(verdict), reason_names[verdict->reason]);
    for (size_t i = 0; i < EVIDENCE_MAX; i++)
        add_line(text, verdict->evidence[i]);
    /* Once it has been told of one retry, it must be told why there is no other. */
    if (tells_action(report) || report->job.restart_count > max64(0, report->policy.free_restarts))
        add_line(text, action_sentence(&report->action, attempt_number(&report->job)).text);
    bool is_over = !action_has_requeued(&report->action);
    add_line(text, is_over ? verdict->advice : "");
    if (is_over && ask_format(&verdict->ask).text[0])
        TEXT_APPEND(text, "retryd: " ADVICE_ASK "%s\n", ask_format(&verdict->ask).text);
    job_try(job, output_append(&job->files, step ? step->passed_fd : -1, text, &job->error));
    if (step && report->job.batch != 1)
        sleep_ms(SRUN_OUTPUT_MS);
    return true;
}
