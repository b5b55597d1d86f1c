#include "daemon/watcher.h"

#include "common/agent_client.h"
#include "common/clock.h"
#include "daemon/child.h"
#include "daemon/hub/dead_nodes.h"
#include "daemon/late_facts.h"
#include "daemon/log.h"
#include "rules/back_off.h"
#include "slurm/timeout.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#define RESUME_INTERVAL_MS (10 * SECOND_MS)
#define NODES_INTERVAL_MS (3 * SECOND_MS)
/* However many questions wait for them, reports are completed no more often than this. */
#define FACTS_GAP_MS 200
/* A controller that takes long to answer is asked less often. */
#define PAUSE_PER_COST 20
#define LONGEST_PAUSE_MS MINUTE_MS
#define LONGEST_BACK_OFF_MS (5 * MINUTE_MS)

static int wake_fd = -1;

struct duty {
    int64_t due_ms;
    int64_t failures;
    int64_t last_cost_ms;
};

/* failure is NULL after success. */
static int64_t pause_ms(struct duty *duty, const struct error *failure, int64_t cost_ms,
                        int64_t usual_ms)
{
    /* One long wait may only have been for a controller that was starting. */
    int64_t earned_ms =
        min64(LONGEST_PAUSE_MS, min64(cost_ms, duty->last_cost_ms) * PAUSE_PER_COST);
    duty->last_cost_ms = cost_ms;
    duty->failures = failure ? duty->failures + 1 : 0;
    if (!failure)
        return max64(usual_ms, earned_ms);
    /* A controller that is away costs nothing to ask, and must be noticed soon when it is back. */
    if (cost_ms < CONTROLLER_TIMEOUT_MS || controller_was_away(failure))
        return back_off_ms(SECOND_MS, duty->failures - 1, NODES_INTERVAL_MS);
    return back_off_ms(cost_ms, duty->failures - 1, LONGEST_BACK_OFF_MS);
}

static _Noreturn void watch(const struct config *config, const char *config_path)
{
    static struct late_facts late;
    struct duty facts = {0};
    struct duty nodes = {0};
    int64_t resume_ms = 0;
    int64_t earliest_facts_ms = 0;
    struct error error;
    late.config = config;
    controller_timeout_ms = CONTROLLER_LONG_TIMEOUT_MS;
    for (;;) {
        if (steady_ms() >= facts.due_ms) {
            bool is_done = late_facts_round(&late, &error);
            if (!is_done && late.has_heard_daemon)
                log_now_and_then("reports of jobs that succeeded are not completed for now: %s",
                                 error.text);
            earliest_facts_ms =
                steady_ms() + pause_ms(&facts, is_done ? NULL : &error, late.cost_ms, FACTS_GAP_MS);
            facts.due_ms = max64(earliest_facts_ms, is_done ? steady_ms() + late.interval_ms : 0);
        }
        if (late.is_hub && steady_ms() >= nodes.due_ms) {
            int64_t cost_ms = 0;
            bool is_done = dead_nodes_round(config, config_path, &cost_ms, &error);
            if (!is_done)
                log_now_and_then("dead nodes are not noticed for now: %s", error.text);
            nodes.due_ms =
                steady_ms() + pause_ms(&nodes, is_done ? NULL : &error, cost_ms, NODES_INTERVAL_MS);
        }
        if (steady_ms() >= resume_ms) {
            agent_recover(config_path, steady_ms() + RESUME_INTERVAL_MS, log_helper_line);
            resume_ms = steady_ms() + RESUME_INTERVAL_MS;
        }
        /* Children that were killed at their deadline. */
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        eventfd_t count;
        int64_t next_ms =
            min64(min64(facts.due_ms, resume_ms), late.is_hub ? nodes.due_ms : resume_ms);
        if (wait_for_fd(wake_fd, POLLIN, next_ms) && eventfd_read(wake_fd, &count) == 0)
            facts.due_ms = earliest_facts_ms;
    }
}

bool watcher_start(const struct config *config, const char *config_path, struct error *error)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pid_t child = child_start("retryd-watcher", error);
    if (child == 0)
        watch(config, config_path);
    return child > 0;
}

void watcher_wake(void)
{
    eventfd_write(wake_fd, 1);
}
