#include "agent/peers.h"

#include "common/clock.h"
#include "rules/controller_facts.h"
#include "rules/verdict/evidence.h"
#include "slurm/hostlist.h"
#include "slurm/snapshot.h"

#include <string.h>

bool peers_share(struct job *job)
{
    job_update(job, job_identify);
    return job_send_to_hub(job, ROLE_NODE_RECORD);
}

/* Returns the hub's answer, which the caller owns. */
static json_t *ask_to_merge(struct job *job, struct report *report)
{
    if (report->request.node_count <= 1)
        return NULL;
    struct report merged;
    json_t *answer =
        job_call_hub(job, json_pack("{s:s, s:o}", "op", "fold", "report", report_to_json(report)));
    if (answer &&
        job_try(job, report_from_json(json_object_get(answer, "report"), &merged, &job->error)))
        *report = merged;
    return answer;
}

void peers_merge(struct job *job, struct report *report)
{
    json_decref(ask_to_merge(job, report));
}

/* What the next edit writes. The state file is not kept locked while the hub is asked. */
static struct report gathered;

static void write_gathered(struct job *job)
{
    gathered.revision = job->report.revision;
    job->report = gathered;
}

void peers_gather(struct job *job)
{
    if (job->report.request.node_count <= 1)
        return;
    gathered = job->report;
    peers_merge(job, &gathered);
    /* Slurm requeues a job that has lost a node just as it does one that it preempts. */
    if (!gathered.outcome.failed_node[0] && (gathered.outcome.slurm_state == STATE_REQUEUED ||
                                             gathered.outcome.slurm_state == STATE_NODE_FAIL)) {
        const struct node_snapshot *nodes = snapshot_of_nodes(&job->error);
        const char *dead =
            job_try(job, nodes) ? snapshot_first_down(nodes, gathered.request.nodes) : NULL;
        if (dead)
            merge_node_failure(&gathered, &job->facts, dead);
    }
    job_update(job, write_gathered);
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
    int64_t limit_ms = job->agent_request->stall_limit_ms;
    job_update(job, job_identify);
    json_auto_t *answer = ask_to_merge(job, &job->report);
    /* By then the others will have spoken again. */
    int64_t due_ms =
        job->report.usage.progress_ms + limit_ms + limit_ms / AGENT_SHARES_PER_STALL_LIMIT;
    job->answer.come_back_ms = max64(due_ms, wall_ms() + limit_ms / AGENT_SHARES_PER_STALL_LIMIT);
    if (!answer || wall_ms() - job->report.usage.progress_ms < limit_ms ||
        !job_try(job,
                 controller_find_step_nodes(job->agent_request->job_id, step_nodes, &job->error)))
        return;
    struct vouching vouching = {json_object_get(answer, "heard"), job->report.job.node, wall_ms()};
    hostlist_visit(step_nodes, take_word_of, &vouching);
    job->answer.is_stalled = vouching.until_ms - job->report.usage.progress_ms >= limit_ms;
}
