#include "agent/step/failed_step.h"

#include "common/exit_status.h"
#include "common/text.h"

#include <sys/wait.h>

static bool has_failed(const struct step_plan *plan, int status)
{
    /* For these, 1 is an answer. */
    static const char *const testers[] = {"grep", "egrep", "fgrep", "zgrep", "pgrep", "rg",
                                          "diff", "cmp",   "test",  "[",     "which"};
    if (WIFSIGNALED(status))
        return !signal_is_sent_on_purpose(WTERMSIG(status));
    int code = WEXITSTATUS(status);
    return code != 0 && !signal_is_sent_on_purpose(signal_of_exit_code(code)) &&
           (code != 1 || TEXT_FIND(plan->program, testers) < 0);
}

void failed_step_record(const struct step_plan *plan, int status, struct job_usage *usage)
{
    if (usage->failed_step[0] || !has_failed(plan, status))
        return;
    TEXT_COPY(usage->failed_step, plan->name);
    TEXT_COPY(usage->failed_step_program, plan->program);
    usage->failed_step_exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : UNSET;
    usage->failed_step_signal = WIFSIGNALED(status) ? WTERMSIG(status) : UNSET;
}
