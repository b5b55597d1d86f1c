#include "daemon/hub/node_failure.h"

#include "agent/retry.h"
#include "common/clock.h"
#include "common/query.h"
#include "common/text.h"
#include "common/wire.h"
#include "rules/controller_facts.h"
#include "rules/verdict/evidence.h"

#define STORE_DEADLINE_MS (5 * SECOND_MS)
#define UNTOLD_ATTEMPTS_MAX 8

static struct agent_request agent_request;
static struct job job;

static bool look_up(struct node_failure *failure, int64_t job_id)
{
    job = (struct job){.agent_request = &agent_request, .state_fd = -1, .config = failure->config};
    agent_request_init(&agent_request, AGENT_EPILOG, job_id);
    if (!controller_find_job(job_id, UNSET, &job.facts, &failure->error))
        return false;
    agent_request.uid = job.facts.job.uid;
    agent_request.gid = job.facts.gid;
    report_init(&job.report);
    job.report.job = job.facts.job;
    job.report.request = job.facts.request;
    job.report.outcome = job.facts.outcome;
    return true;
}

static bool deliver(struct node_failure *failure)
{
    job.report.role = ROLE_PRESUMED;
    return job_deliver(&job) || FAIL(&failure->error, "%s", job.error.text);
}

static bool conclude_and_retry(struct node_failure *failure)
{
    job.report.role = ROLE_PRESUMED;
    job_update(&job, job_mark_end);
    const char *dead = snapshot_first_down(failure->nodes, job.report.request.nodes);
    if (job.report.outcome.slurm_state == STATE_REQUEUED ||
        job.report.outcome.slurm_state == STATE_NODE_FAIL) {
        merge_node_failure(&job.report, &job.facts, dead ? dead : job.report.job.node);
        retry_after_end(&job);
    }
    return deliver(failure);
}

bool node_failure_announced(struct node_failure *failure, const struct report *started)
{
    if (!look_up(failure, started->job.job_id))
        return false;
    job.facts.exists &= job.facts.job.uid == started->job.uid;
    job.report = *started;
    agent_request.uid = started->job.uid;
    /* The hub may have been away since. */
    if (job.facts.exists && job.facts.job.restart_count > started->job.restart_count)
        job.report.outcome.end_ms = max64(started->job.start_ms, job.facts.submit_ms);
    else if (job.facts.exists && job.facts.is_finished)
        job.report.outcome.end_ms = max64(started->job.start_ms, job.facts.outcome.end_ms);
    return conclude_and_retry(failure);
}

bool node_failure_failed(struct node_failure *failure, int64_t job_id)
{
    if (!look_up(failure, job_id))
        return false;
    TEXT_COPY(job.report.job.node, job.facts.first_node);
    return !job.facts.exists || conclude_and_retry(failure);
}

static bool has_attempt(const json_t *rows, int64_t restart_count)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (max64(0, row_number(json_array_get(rows, i), "restart_count")) == restart_count)
            return true;
    return false;
}

/* It cannot have run for long, or it would have been announced. */
static bool deliver_untold(struct node_failure *failure, int64_t restart_count, int64_t end_ms,
                           const char *node)
{
    struct report *report = &job.report;
    report_init(report);
    report->job.restart_count = restart_count;
    report->job.batch = 1;
    report->job.start_ms = report->outcome.end_ms = end_ms;
    TEXT_COPY(report->job.node, node);
    job_update(&job, NULL);
    merge_node_failure(report, &job.facts, node);
    return deliver(failure);
}

bool node_failure_untold(struct node_failure *failure, const struct job_summary *state,
                         const char *node)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.job_id = state->job_id;
    json_auto_t *request = query_to_request("attempts", &query);
    json_auto_t *answer =
        wire_call(failure->config->socket, request, STORE_DEADLINE_MS, &failure->error);
    int64_t first = state->restart_count;
    while (answer && first > 0 && state->restart_count - first < UNTOLD_ATTEMPTS_MAX &&
           !has_attempt(json_object_get(answer, "attempts"), first - 1))
        first--;
    if (!answer || first == state->restart_count)
        return answer;
    if (!look_up(failure, state->job_id))
        return false;
    for (int64_t count = first; count < state->restart_count && job.facts.exists; count++)
        if (!deliver_untold(failure, count,
                            state->submit_s * SECOND_MS - (state->restart_count - count), node))
            return false;
    return true;
}
