#include "plugin/step/time_limit.h"

#include "common/clock.h"
#include "plugin/agent.h"
#include "plugin/step/success.h"
#include "plugin/worker.h"

/* Slurm's shortest limit is a minute, so a job that ends sooner costs no request and no thread. */
#define FIRST_LOOK_MS (50 * SECOND_MS)
#define SIGNAL_POLL_MS 200

static struct agent_request agent_request;
static const struct task_page *page;
static int64_t start_ms = WORKER_IDLE;
static _Atomic bool is_ending;

void time_limit_arm(const struct agent_request *prepared, const struct task_page *shared)
{
    agent_request = *prepared;
    agent_request.verb = AGENT_TIME_LIMIT;
    page = shared;
    start_ms = steady_ms() + FIRST_LOOK_MS;
}

static int64_t send_agent(void)
{
    task_page_copy_outputs(page, &agent_request);
    return agent_run_in_thread(&agent_request).come_back_ms;
}

static int64_t look(void)
{
    static bool has_looked;
    int64_t wall_due_ms =
        !has_looked && !is_ending && page->end_s > 0
            ? min64(page->end_s, FIELD_NUMBER_MAX / SECOND_MS) * SECOND_MS + AGENT_TIME_LIMIT_LAG_MS
            : send_agent();
    has_looked = true;
    return wall_due_ms == UNSET ? WORKER_IDLE : steady_ms() + max64(0, wall_due_ms - wall_ms());
}

int64_t time_limit_tick(void)
{
    static struct worker worker = {look};
    if (!page || is_ending)
        return WORKER_IDLE;
    /* Slurm has ended the job before we expected it to, and its script may take long to follow. */
    is_ending = page->has_outputs && success_was_signalled();
    if (is_ending || steady_ms() >= start_ms) {
        start_ms = WORKER_IDLE;
        worker_call(&worker, NULL, 0, 0);
    }
    return min64(start_ms, steady_ms() + SIGNAL_POLL_MS);
}
