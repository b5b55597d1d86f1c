#include "agent/peers.h"

#include "agent/gpu/faults.h"
#include "agent/history.h"
#include "common/clock.h"
#include "rules/controller_facts.h"
#include "slurm/cluster.h"
#include "slurm/controller.h"
#include "slurm/hostlist.h"

#include <string.h>

bool peers_share(struct job *job)
{
    job_identify(job);
    gpu_gather_faults(job);
    job_save(job);
    return history_send_to_hub(job, ROLE_NODE_RECORD);
}

/* Returns the hub's answer, which the caller owns. */
static json_t *ask_to_merge(struct job *job)
{
    if (job->report.request.node_count <= 1)
        return NULL;
    struct report merged;
    json_t *answer = history_call_hub(job, json_pack("{s:s, s:o}", "op", "merge-node-records",
                                                     "report", report_to_json(&job->report)));
    if (answer &&
        job_try(job, report_from_json(json_object_get(answer, "report"), &merged, &job->error))) {
        job->report.usage = merged.usage;
        job->report.outcome = merged.outcome;
        job->report.outcome.has_heard_nodes = 1;
    }
    return answer;
}

void peers_gather(struct job *job)
{
    const struct outcome *outcome = &job->report.outcome;
    json_decref(ask_to_merge(job));
    /* Slurm requeues a job that has lost a node just as it does one that it preempts. */
    if (job->report.request.node_count <= 1 || outcome->failed_node[0] ||
        (outcome->slurm_state != STATE_REQUEUED && outcome->slurm_state != STATE_NODE_FAIL))
        return;
    struct rows nodes = {0};
    job_try(job, cluster_read_nodes(&nodes, &job->error));
    const char *dead = first_node_down(&nodes, job->report.request.nodes);
    if (dead)
        merge_node_failure(&job->report, &job->facts, dead);
    rows_free(&nodes);
}

struct vouching {
    const json_t *heard;
    const char *own_node;
    int64_t until_ms;
};

static void take_word_of(const char *node, void *context)
{
    struct vouching *vouching = context;
    if (strcmp(node, vouching->own_node) != 0)
        vouching->until_ms =
            min64(vouching->until_ms, json_integer_value(json_object_get(vouching->heard, node)));
}

void peers_judge_stall(struct job *job)
{
    static char step_nodes[STEP_NODES_SIZE];
    int64_t limit_ms = job->call.stall_limit_ms;
    job_identify(job);
    json_auto_t *answer = ask_to_merge(job);
    /* By then the others will have spoken again. */
    int64_t due_ms =
        job->report.usage.progress_ms + limit_ms + limit_ms / AGENT_SHARES_PER_STALL_LIMIT;
    job->answer.come_back_ms = max64(due_ms, wall_ms() + limit_ms / AGENT_SHARES_PER_STALL_LIMIT);
    if (!answer || wall_ms() - job->report.usage.progress_ms < limit_ms ||
        !job_try(job, controller_find_step_nodes(job->call.job_id, step_nodes, &job->error)))
        return;
    struct vouching vouching = {json_object_get(answer, "heard"), job->report.job.node, wall_ms()};
    hostlist_visit(step_nodes, take_word_of, &vouching);
    job->answer.is_stalled = vouching.until_ms - job->report.usage.progress_ms >= limit_ms;
}
