#include "daemon/hub/node_failure.h"

#include "common/agent_client.h"
#include "common/clock.h"
#include "common/query.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/log.h"
#include "rules/controller_facts.h"
#include "slurm/cluster.h"
#include "slurm/controller.h"

#define STORE_DEADLINE_MS (5 * SECOND_MS)
#define UNTOLD_ATTEMPTS_MAX 8

static bool deliver(struct node_failure *failure, struct report *report)
{
    report->role = ROLE_PRESUMED;
    report->revision = max64(0, report->revision) + 1;
    json_auto_t *request =
        json_pack("{s:s, s:o}", "op", "store-report", "report", report_to_json(report));
    json_auto_t *answer =
        wire_call(failure->config->socket, request, STORE_DEADLINE_MS, &failure->error);
    return answer;
}

/* The agent answers as soon as the attempt is in a journal. */
static void send_agent(const struct node_failure *failure, const struct report *report)
{
    struct agent_request request;
    struct agent_answer answer;
    agent_request_init(&request, AGENT_NODE_FAILURE, report->job.job_id);
    request.uid = report->job.uid;
    request.deadline_ms = steady_ms() + STORE_DEADLINE_MS;
    TEXT_COPY(request.config_path, failure->config_path);
    json_auto_t *attached = json_pack("{s:o}", "report", report_to_json(report));
    agent_call(&(struct agent_call){&request, attached, -1, false, log_helper_line}, &answer);
}

static bool conclude(struct node_failure *failure, struct report *report,
                     const struct job_facts *facts)
{
    merge_controller_facts(report, facts);
    mark_as_ended(report, wall_ms());
    const char *dead = first_node_down(&failure->nodes, report->request.nodes);
    bool has_died = report->outcome.slurm_state == STATE_REQUEUED ||
                    report->outcome.slurm_state == STATE_NODE_FAIL;
    if (has_died)
        merge_node_failure(report, facts, dead ? dead : report->job.node);
    if (!deliver(failure, report))
        return false;
    if (has_died && report->policy.retry_options[0])
        send_agent(failure, report);
    return true;
}

bool node_failure_announced(struct node_failure *failure, const struct report *started)
{
    struct job_facts facts;
    if (!controller_find_job(started->job.job_id, UNSET, &facts, &failure->error))
        return false;
    facts.exists &= facts.job.uid == started->job.uid;
    struct report report = *started;
    /* The hub may have been away since. */
    if (facts.exists && facts.job.restart_count > started->job.restart_count)
        report.outcome.end_ms = max64(started->job.start_ms, facts.submit_ms);
    else if (facts.exists && facts.is_finished)
        report.outcome.end_ms = max64(started->job.start_ms, facts.outcome.end_ms);
    return conclude(failure, &report, &facts);
}

bool node_failure_failed(struct node_failure *failure, int64_t job_id)
{
    struct job_facts facts;
    struct report report;
    if (!controller_find_job(job_id, UNSET, &facts, &failure->error))
        return false;
    report_init(&report);
    report.job = facts.job;
    report.request = facts.request;
    report.outcome = facts.outcome;
    TEXT_COPY(report.job.node, facts.first_node);
    return !facts.exists || conclude(failure, &report, &facts);
}

static const json_t *find_attempt(const json_t *rows, int64_t restart_count)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (max64(0, row_number(json_array_get(rows, i), "restart_count")) == restart_count)
            return json_array_get(rows, i);
    return NULL;
}

/* The node that is down and that the job's last restart is known to have been on, or "". */
static const char *proven_node(const struct node_failure *failure, const struct job_facts *facts)
{
    const char *node = first_node_down(&failure->nodes, facts->failed_node);
    if (!node)
        node = first_node_down(&failure->nodes, facts->request.required_nodes);
    return node ? node : "";
}

/* It cannot have run for long, or it would have been announced. */
static bool deliver_untold(struct node_failure *failure, const struct job_facts *facts,
                           int64_t restart_count, int64_t end_ms)
{
    const char *node =
        restart_count + 1 == facts->job.restart_count ? proven_node(failure, facts) : "";
    struct report report;
    report_init(&report);
    report.job.job_id = facts->job.job_id;
    report.job.uid = facts->job.uid;
    report.job.restart_count = restart_count;
    report.job.batch = 1;
    report.job.start_ms = report.outcome.end_ms = end_ms;
    TEXT_COPY(report.job.node, node);
    merge_controller_facts(&report, facts);
    merge_node_failure(&report, facts, node);
    report.outcome.is_unreported = 1;
    return deliver(failure, &report);
}

static void take_over_retry(const struct node_failure *failure, const json_t *row)
{
    struct report report;
    struct error none;
    if (row_report(row, &report, &none) && action_is_unfinished(&report.action) &&
        first_node_down(&failure->nodes, report.job.node))
        send_agent(failure, &report);
}

bool node_failure_requeued(struct node_failure *failure, const struct job_summary *job,
                           bool has_node_gone_down)
{
    struct query query;
    fields_clear(query_fields, &query);
    query.job_id = job->job_id;
    query.as_is = 1;
    json_auto_t *request = query_to_request("attempts", &query);
    json_auto_t *answer =
        wire_call(failure->config->socket, request, STORE_DEADLINE_MS, &failure->error);
    const json_t *rows = json_object_get(answer, "attempts");
    int64_t first = job->restart_count;
    take_over_retry(failure, find_attempt(rows, first - 1));
    while (answer && has_node_gone_down && first > 0 &&
           job->restart_count - first < UNTOLD_ATTEMPTS_MAX && !find_attempt(rows, first - 1))
        first--;
    if (!answer || first == job->restart_count)
        return answer;

    struct job_facts facts;
    if (!controller_find_job(job->job_id, UNSET, &facts, &failure->error))
        return false;
    for (int64_t count = first;
         count < job->restart_count && facts.exists && facts.job.is_cron != 1; count++)
        if (!deliver_untold(failure, &facts, count,
                            job->submit_s * SECOND_MS - (job->restart_count - count)))
            return false;
    return true;
}
