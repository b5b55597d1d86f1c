#include "plugin/step/warning.h"

#include "common/clock.h"
#include "common/signal_names.h"
#include "plugin/agent.h"
#include "plugin/launch.h"
#include "plugin/variables.h"
#include "plugin/worker.h"

#include <string.h>

#define SLURMS_WARNING_S 60
/* A script gets this long to set up its handler, even if the warning is due from its start. */
#define SETUP_MS (10 * SECOND_MS)

static struct {
    struct agent_request request;
    bool is_ours;
    const struct task_page *page;
    int64_t start_ms;
    _Atomic bool has_ended;
} warning;

/* Slurm writes it as [R][B]:SIGNAL[@SECONDS]. */
void warning_read(spank_t spank)
{
    char text[64] = "";
    struct error forged;
    launch_read_text(spank, NOTE_WARNING, text, sizeof text);
    char *colon = strrchr(text, ':');
    char *seconds = colon ? colon + 1 : text;
    const char *name = strsep(&seconds, "@");
    struct warning given = {0, SLURMS_WARNING_S,
                            colon && memchr(text, 'B', (size_t)(colon - text))};
    if (!signal_parse(name, &given.signal, &forged) ||
        (seconds && !parse_count(seconds, UINT16_MAX, &given.lead_s, &forged)))
        return;
    warning.request.warning = given;
    warning.is_ours = job_env_has(spank, NOTE_SENDS_WARNING);
}

void warning_describe(struct report *report)
{
    const struct warning *given = &warning.request.warning;
    if (given->signal <= 0)
        return;
    report->request.warning_signal = given->signal;
    report->request.warning_s = given->lead_s;
    report->request.warns_script = given->is_for_script;
    report->outcome.was_warned = warning.is_ours ? 0 : UNSET;
}

static int64_t tick(void)
{
    int64_t ready_ms =
        warning.start_ms + SETUP_MS + (warning.page ? max64(0, warning.page->jitter_ms) : 0);
    if (warning.has_ended)
        return WORKER_IDLE;
    if (steady_ms() < ready_ms)
        return ready_ms;
    struct agent_answer answer = agent_run_in_thread(&warning.request);
    return answer.come_back_ms == UNSET ? WORKER_IDLE
                                        : steady_ms() + max64(0, answer.come_back_ms - wall_ms());
}

void warning_arm(const struct agent_request *job, const struct task_page *page)
{
    static struct worker worker = {tick};
    struct warning given = warning.request.warning;
    if (!warning.is_ours)
        return;
    warning.request = *job;
    warning.request.verb = AGENT_WARN;
    warning.request.warning = given;
    warning.page = page;
    warning.start_ms = steady_ms();
    worker_call(&worker, NULL, 0, 0);
}

void warning_cancel(void)
{
    warning.has_ended = true;
}
