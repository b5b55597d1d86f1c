#include "plugin/step/peers.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/wire.h"
#include "plugin/agent.h"

/* A shorter job costs the daemon one write, not two. */
#define ANNOUNCE_AT_AGE_MS 200

static struct {
    const struct launch *launch;
    const struct request *request;
    const struct agent_request *agent_request;
    const struct task_page *page;
    bool is_announced;
    bool has_shared_failure;
    int64_t share_at_ms;
    int64_t ask_at_wall_ms;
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
    if (peers.is_announced || !peers.launch->is_batch || age_ms < ANNOUNCE_AT_AGE_MS ||
        !peers.page || peers.page->restart_count == UNSET)
        return;
    report->job.restart_count = peers.page->restart_count;
    json_t *started = report_to_json(report);
    json_object_set_new(started, "role", json_string(role_names[ROLE_RUNNING]));
    /* These say little of the job by the time that its node dies. */
    static const char *const stale[] = {"peak_kb", "process_peak_kb", "timeline.slot_ms"};
    for (size_t i = 0; i < ARRAY_LENGTH(stale); i++)
        json_object_del(started, stale[i]);
    json_auto_t *message = json_pack("{s:s, s:o}", "op", "report", "report", started);
    peers.is_announced = wire_tell(peers.request->site.socket, message);
}

static struct agent_answer run_agent(const char *verb)
{
    struct agent_request agent_request = *peers.agent_request;
    TEXT_COPY(agent_request.verb, verb);
    agent_request.stall_limit_ms = peers.request->job.stall_limit_ms;
    return agent_run(&agent_request);
}

void peers_share(bool has_failure, bool is_last)
{
    int64_t limit_ms = peers.request->job.stall_limit_ms;
    bool is_due = (has_failure && (is_last || !peers.has_shared_failure)) ||
                  (limit_ms > 0 && (is_last || steady_ms() >= peers.share_at_ms));
    if (peers.agent_request->is_part != 1 || !is_due)
        return;
    peers.has_shared_failure = has_failure;
    peers.share_at_ms = steady_ms() + limit_ms / AGENT_SHARES_PER_STALL_LIMIT;
    run_agent(AGENT_SHARE);
}

bool peers_have_stalled(void)
{
    if (wall_ms() < peers.ask_at_wall_ms)
        return false;
    struct agent_answer answer = run_agent(AGENT_STALL);
    peers.ask_at_wall_ms = answer.come_back_ms == UNSET
                               ? wall_ms() + peers.request->job.stall_limit_ms
                               : answer.come_back_ms;
    return answer.is_stalled == 1;
}
