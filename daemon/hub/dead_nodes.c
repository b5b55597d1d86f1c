#include "daemon/hub/dead_nodes.h"

#include "common/clock.h"
#include "common/name_table.h"
#include "common/query.h"
#include "common/wire.h"
#include "daemon/hub/node_failure.h"
#include "daemon/hub/node_service.h"
#include "slurm/cluster.h"

/*
 * After a slurmd restarts, the controller waits a while before it fails the jobs that it no longer
 * lists.
 */
#define SECOND_LOOK_MS MINUTE_MS
/* Slurm requeues a job that it cannot launch long before it calls the node down. */
#define RECENT_MS (15 * MINUTE_MS)
#define STORE_DEADLINE_MS (5 * SECOND_MS)

struct round {
    struct node_failure failure;
    bool knows_jobs;
    struct rows jobs; /* read once, if there is a need */
};

static bool know_jobs(struct round *round)
{
    round->knows_jobs = round->knows_jobs || job_list_read(&round->jobs, &round->failure.error);
    return round->knows_jobs;
}

static bool look_at_attempt(struct round *round, const json_t *row)
{
    struct report started;
    if (!row_report(row, &started, &round->failure.error))
        return true;
    if (!know_jobs(round))
        return false;
    const struct job_summary *job = job_list_find(&round->jobs, started.job.job_id);
    return (job && job->is_running && job->restart_count == started.job.restart_count) ||
           node_failure_announced(&round->failure, &started);
}

/* An attempt that began after the node's slurmd did was not lost with the one before. */
static bool may_be_lost(const json_t *row, const struct node *node)
{
    return node->is_down || node->slurmd_start_s == 0 ||
           row_number(row, "start_ms") < node->slurmd_start_s * SECOND_MS;
}

static bool look_at_node(struct round *round, const struct node *node)
{
    for (json_int_t after_id = 0;;) {
        json_auto_t *request = json_pack("{s:s, s:s, s:I}", "op", "list-running", "node",
                                         node->name, "after_id", after_id);
        json_auto_t *answer = wire_call(round->failure.config->socket, request, STORE_DEADLINE_MS,
                                        &round->failure.error);
        const json_t *rows = json_object_get(answer, "running");
        if (json_array_size(rows) == 0)
            return answer;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            after_id = json_integer_value(json_object_get(row, "id"));
            if (may_be_lost(row, node) && !look_at_attempt(round, row))
                return false;
        }
    }
}

/* What no node announced: jobs of srun and salloc, and attempts that had only just begun. */
static bool look_at_unannounced(struct round *round, bool has_node_gone_down)
{
    static int64_t seen_until_s;
    int64_t latest_s = seen_until_s;
    if (!know_jobs(round))
        return false;
    for (size_t i = 0; i < round->jobs.count; i++) {
        const struct job_summary *job = (const struct job_summary *)round->jobs.data + i;
        bool is_newly_failed = job->node_failed_s > 0 && job->node_failed_s >= seen_until_s;
        bool is_newly_requeued =
            job->restart_count > 0 && job->submit_s * SECOND_MS > wall_ms() - RECENT_MS;
        if ((is_newly_requeued &&
             !node_failure_requeued(&round->failure, job, has_node_gone_down)) ||
            (is_newly_failed && !node_failure_failed(&round->failure, job->job_id)))
            return false;
        latest_s = max64(latest_s, job->node_failed_s);
    }
    seen_until_s = latest_s;
    return true;
}

struct known_node {
    int64_t state;         /* when its slurmd started, or -1 if it is down */
    int64_t look_again_ms; /* or 0 */
};

/* What is learned is kept only if the whole round succeeds, so that a failed one is repeated. */
static bool look_at_cluster(struct round *round, GHashTable **known)
{
    g_autoptr(GHashTable) learned = name_table_new(g_free);
    bool has_gone_down = false;
    bool has_restarted = false;
    for (size_t i = 0; i < round->failure.nodes.count; i++) {
        const struct node *node = (const struct node *)round->failure.nodes.data + i;
        const struct known_node *before = g_hash_table_lookup(*known, node->name);
        struct known_node *now = name_table_entry(learned, node->name, sizeof *now);
        now->state = node->is_down ? -1 : node->slurmd_start_s;
        bool has_changed = !before || now->state != before->state;
        if (!has_changed && (!before->look_again_ms || steady_ms() < before->look_again_ms)) {
            *now = *before;
            continue;
        }
        if (!look_at_node(round, node))
            return false;
        has_gone_down |= node->is_down && has_changed;
        has_restarted |= !node->is_down && before && before->state > 0;
        now->look_again_ms = has_changed && before ? steady_ms() + SECOND_LOOK_MS : 0;
    }
    if ((has_gone_down || has_restarted) && !look_at_unannounced(round, has_gone_down))
        return false;
    g_hash_table_unref(*known);
    *known = g_steal_pointer(&learned);
    return true;
}

bool dead_nodes_round(const struct config *config, const char *config_path, int64_t *cost_ms,
                      struct error *error)
{
    static GHashTable *known;
    if (!known)
        known = name_table_new(g_free);
    int64_t began_ms = steady_ms();
    struct round round = {{config, config_path}};
    bool is_done = cluster_read_nodes(&round.failure.nodes, &round.failure.error);
    int64_t nodes_ms = steady_ms() - began_ms;
    is_done = is_done && look_at_cluster(&round, &known);
    *cost_ms = is_done ? nodes_ms : steady_ms() - began_ms;
    is_done = is_done && node_service_round(config, &round.failure.nodes, &round.failure.error);
    rows_free(&round.failure.nodes);
    rows_free(&round.jobs);
    return is_done || FAIL(error, "%s", round.failure.error.text);
}
