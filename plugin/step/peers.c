#include "plugin/step/peers.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/wire.h"
#include "plugin/agent.h"
#include "plugin/worker.h"

#include <stdatomic.h>

/* A shorter job costs the daemon one write, not two. */
#define ANNOUNCE_AT_AGE_MS 200
#define FIRST_ANNOUNCEMENT_GAP_MS (5 * SECOND_MS)
#define LONGEST_ANNOUNCEMENT_GAP_MS (5 * MINUTE_MS)

static struct {
    const struct launch *launch;
    const struct request *request;
    const struct agent_request *agent_request;
    const struct task_page *page;
    int64_t next_announcement_ms; /* an age */
    int64_t checkpoint_ms;        /* that the last one gave */
    bool has_shared_failure;
    int64_t share_at_ms;

    struct worker worker;
    _Atomic int64_t ask_at_wall_ms;
    _Atomic bool is_asking;
    _Atomic bool have_stalled;
} peers;

void peers_start(const struct launch *launch, const struct request *request,
                 const struct agent_request *agent_request, const struct task_page *page)
{
    peers.launch = launch;
    peers.request = request;
    peers.agent_request = agent_request;
    peers.page = page;
}

void peers_announce(struct report *report, int64_t age_ms)
{
    bool is_due =
        age_ms >= ANNOUNCE_AT_AGE_MS + peers.next_announcement_ms ||
        (peers.next_announcement_ms > 0 && report->usage.checkpoint_ms != peers.checkpoint_ms);
    if (!is_due || !peers.launch->is_batch || !peers.page || peers.page->restart_count == UNSET)
        return;
    report->job.restart_count = peers.page->restart_count;
    json_t *running = report_to_json(report);
    /* If this node dies, `retryd retry` must still know which files to keep. */
    for (size_t i = 0; i < ARRAY_LENGTH(report->output.paths) && peers.page->has_outputs; i++) {
        char path[sizeof report->output.paths[i]];
        TEXT_COPY(path, peers.page->outputs[i].path);
        json_object_set_new(running, i == 0 ? "output_paths[0]" : "output_paths[1]",
                            json_string(path));
    }
    json_object_set_new(running, "role", json_string(role_names[ROLE_RUNNING]));
    static const char *const logs[] = {"logs[0]", "logs[1]", "logs[2]"};
    for (size_t i = 0; i < ARRAY_LENGTH(logs); i++)
        json_object_del(running, logs[i]);
    json_auto_t *message = json_pack("{s:s, s:o}", "op", "store-report", "report", running);
    if (!wire_tell(peers.request->site.socket, message))
        return;
    peers.checkpoint_ms = report->usage.checkpoint_ms;
    peers.next_announcement_ms =
        age_ms + max64(FIRST_ANNOUNCEMENT_GAP_MS, min64(LONGEST_ANNOUNCEMENT_GAP_MS, age_ms / 4));
}

static struct agent_request request_for(enum agent_verb verb)
{
    struct agent_request agent_request = *peers.agent_request;
    agent_request.verb = verb;
    agent_request.stall_limit_ms = peers.request->job.stall.idle_ms;
    return agent_request;
}

static void share(intptr_t unused)
{
    (void)unused;
    struct agent_request agent_request = request_for(AGENT_SHARE);
    agent_run_in_thread(&agent_request);
}

void peers_share(bool has_failure)
{
    int64_t limit_ms = peers.request->job.stall.idle_ms;
    bool is_due = (has_failure && !peers.has_shared_failure) ||
                  (limit_ms > 0 && steady_ms() >= peers.share_at_ms);
    if (peers.agent_request->is_part != 1 || !is_due)
        return;
    peers.has_shared_failure = has_failure;
    peers.share_at_ms = steady_ms() + limit_ms / AGENT_SHARES_PER_STALL_LIMIT;
    worker_call(&peers.worker, share, 0, 0);
}

void peers_share_end(bool has_failure)
{
    struct agent_request agent_request = request_for(AGENT_SHARE);
    if (agent_request.is_part == 1 &&
        (has_failure || agent_request.stall_limit_ms > 0 || peers.request->job.stall.still_ms > 0))
        agent_run(&agent_request);
}

static void ask_about_stall(intptr_t unused)
{
    (void)unused;
    struct agent_request agent_request = request_for(AGENT_STALL);
    struct agent_answer answer = agent_run_in_thread(&agent_request);
    peers.ask_at_wall_ms = answer.come_back_ms == UNSET ? wall_ms() + agent_request.stall_limit_ms
                                                        : answer.come_back_ms;
    peers.have_stalled = answer.is_stalled == 1;
    peers.is_asking = false;
}

bool peers_have_stalled(bool is_idle_here)
{
    bool have_stalled = atomic_exchange(&peers.have_stalled, false);
    if (is_idle_here && !have_stalled && !peers.is_asking && wall_ms() >= peers.ask_at_wall_ms) {
        peers.is_asking = true;
        worker_call(&peers.worker, ask_about_stall, 0, 0);
    }
    return is_idle_here && have_stalled;
}
