#include "plugin/task/jitter.h"

#include "common/clock.h"
#include "plugin/agent.h"
#include "plugin/notice.h"
#include "plugin/variables.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/random.h>

#define SHORTEST_TIME_LIMIT_MS MINUTE_MS

bool jitter_claim(const struct launch *launch, const struct request *request)
{
    if (request->step.jitter.max_ms == 0 && request->step.rate.interval_us == 0)
        return false;
    struct question question = agent_question();
    question.claims_delay = 1;
    return launch->is_batch || request->jitter_per_task || agent_ask(&question).has_had_delay != 1;
}

bool jitter_needs_controller(const struct request *request)
{
    int64_t longest_ms = min64(request->step.jitter.max_ms, request->site.max_jitter_ms);
    return !TASKS_KNOW_TIME_LIMIT && longest_ms > SHORTEST_TIME_LIMIT_MS / 2;
}

static bool is_own_delay(const struct request *request)
{
    return !request_is_default(request, request->step.rate.interval_us > 0 ? OPTION_START_RATE
                                                                           : OPTION_START_JITTER);
}

static void clip(struct jitter_option *window, const struct request *request, int64_t time_limit_s)
{
    int64_t asked_ms = window->max_ms;
    const char *why = NULL;
    if (jitter_clip(window, request->site.max_jitter_ms))
        why = "the site's ceiling";
    if (time_limit_s > 0 && jitter_clip(window, time_limit_s * SECOND_MS / 2))
        why = "half of the time limit";
    if (time_limit_s == UNSET && jitter_clip(window, SHORTEST_TIME_LIMIT_MS / 2))
        why = "as the controller did not give the time limit";
    if (why && is_own_delay(request))
        notice("--start-jitter is clipped from %s to %s, %s", format_duration(asked_ms).text,
               format_duration(window->max_ms).text, why);
}

/* Jobs that start together must get consecutive numbers. */
static uint64_t serial_number(spank_t spank, const struct launch *launch)
{
    if (!launch->is_batch)
        return (uint64_t)(launch->job_id + launch->step_id);
    int64_t index = launch_item(spank, S_JOB_ARRAY_TASK_ID);
    if (index == UNSET)
        return (uint64_t)launch->job_id;
    /* An array's job ids are handed out as its tasks start, in between other people's. */
    int64_t stride = max64(1, job_env_number(spank, "SLURM_ARRAY_TASK_STEP"));
    return (uint64_t)(launch_item(spank, S_JOB_ARRAY_ID) + index / stride);
}

int64_t jitter_draw_ms(spank_t spank, const struct launch *launch, const struct request *request,
                       int64_t time_limit_s, int64_t slot_ms)
{
    int64_t end_s = job_env_number(spank, "SLURM_JOB_END_TIME");
    if (TASKS_KNOW_TIME_LIMIT && end_s != UNSET)
        time_limit_s = max64(UNSET, end_s - job_env_number(spank, "SLURM_JOB_START_TIME"));
    struct jitter_option window = request->step.jitter;
    int64_t wait_ms = window.max_ms;
    int64_t shortest_s = time_limit_s == UNSET ? SHORTEST_TIME_LIMIT_MS / SECOND_MS : time_limit_s;
    if (slot_ms != UNSET && (time_limit_s == 0 || wait_ms <= shortest_s * SECOND_MS / 2)) {
        notice_flush();
        return max64(0, slot_ms - steady_ms());
    }
    if (slot_ms != UNSET && is_own_delay(request))
        notice("--start-rate falls back to --start-jitter: its turn, in %s, would take too much of "
               "its time limit",
               format_duration(wait_ms).text);
    clip(&window, request, time_limit_s);
    int64_t task_id = launch_item(spank, S_TASK_GLOBAL_ID);
    if (task_id > 0 && !launch->is_batch)
        notice_discard();
    notice_flush();

    uint64_t place;
    if (!window.random || getrandom(&place, sizeof place, GRND_NONBLOCK) < 0)
        place = jitter_even_place(serial_number(spank, launch) +
                                  (uint64_t)(request->jitter_per_task ? task_id : 0));
    return jitter_delay_ms(&window, place);
}

void jitter_become_cancellable(void)
{
    /* proctrack/linuxproc signals no process named slurmstepd, as this one is until exec. */
    prctl(PR_SET_NAME, JITTER_PROCESS_NAME);
}

void jitter_wait(spank_t spank, int64_t delay_ms, const struct task_page *page)
{
    job_env_set_number(spank, VAR_JITTER, delay_ms);

    /*
     * A cancel must kill us. A warning (--signal) is meant for a handler that the script has not
     * set up yet, and must not.
     */
    struct sigaction before[2];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_IGN}, &before[0]);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = SIG_IGN}, &before[1]);
    signal(SIGTERM, SIG_DFL);
    int64_t until_ms = steady_ms() + delay_ms;
    while (steady_ms() < until_ms && !(page && page->is_switched_off))
        sleep_ms(min64(SECOND_MS, max64(0, until_ms - steady_ms())));
    sigaction(SIGUSR1, &before[0], NULL);
    sigaction(SIGUSR2, &before[1], NULL);
}
