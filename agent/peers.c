#include "agent/peers.h"

#include "agent/gpu/faults.h"
#include "agent/history.h"
#include "common/clock.h"
#include "common/text.h"
#include "common/wire.h"
#include "rules/controller_facts.h"
#include "slurm/cluster.h"
#include "slurm/controller.h"
#include "slurm/hostlist.h"

#include <string.h>

#define SHORTEST_GAP_MS (5 * SECOND_MS)
#define LONGEST_GAP_MS (5 * MINUTE_MS)

bool peers_share(struct job *job)
{
    gpu_gather_faults(job);
    job_load(job);
    job_identify(job);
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

bool peers_have_stalled(struct job *job, int64_t limit_ms)
{
    static char step_nodes[STEP_NODES_SIZE];
    if (steady_ms() < job->due.peers_ms)
        return false;
    job_load(job);
    job_identify(job);
    json_auto_t *answer = ask_to_merge(job);
    int64_t idle_ms = wall_ms() - job->report.usage.progress_ms;
    /* By then the others will have spoken again. */
    job->due.peers_ms =
        steady_ms() + max64(0, limit_ms - idle_ms) + limit_ms / SHARES_PER_STALL_LIMIT;
    if (!answer || idle_ms < limit_ms ||
        !job_try(job, controller_find_step_nodes(job->id, step_nodes, &job->error)))
        return false;
    struct vouching vouching = {json_object_get(answer, "heard"), job->report.job.node, wall_ms()};
    hostlist_visit(step_nodes, take_word_of, &vouching);
    return vouching.until_ms - job->report.usage.progress_ms >= limit_ms;
}

static void announce(struct job *job)
{
    static struct report running;
    running = job->live;
    running.role = ROLE_RUNNING;
    memset(running.usage.logs, 0, sizeof running.usage.logs);
    /* If this node dies, `retryd retry` must still know which files to keep. */
    for (size_t i = 0; i < ARRAY_LENGTH(running.output.paths); i++)
        TEXT_COPY(running.output.paths[i], job->files.outputs[i].path);
    json_auto_t *message =
        json_pack("{s:s, s:o}", "op", "store-report", "report", report_to_json(&running));
    int64_t age_ms = wall_ms() - running.job.start_ms;
    bool is_told = wire_tell(job->config.socket, message);
    job->announced_checkpoint_ms = running.usage.checkpoint_ms;
    job->due.announcement_ms =
        steady_ms() +
        (is_told ? max64(SHORTEST_GAP_MS, min64(LONGEST_GAP_MS, age_ms / 4)) : SECOND_MS);
}

int64_t peers_tick(struct job *job)
{
    if (job->phase != PHASE_RUNNING || job->due.announcement_ms == NEVER_MS ||
        job->live.outcome.end_ms != UNSET)
        return NEVER_MS;
    /* The script's task is yet to say which attempt it is. */
    if (job->live.job.restart_count == UNSET)
        return job->script ? steady_ms() + ANNOUNCE_AT_AGE_MS : NEVER_MS;
    if (steady_ms() >= job->due.announcement_ms ||
        job->announced_checkpoint_ms != job->live.usage.checkpoint_ms)
        announce(job);
    return job->due.announcement_ms;
}
