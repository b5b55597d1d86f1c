#include "daemon/hub/node_service.h"

#include "common/clock.h"
#include "common/name_table.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/log.h"
#include "rules/nodes/drain.h"
#include "slurm/cluster.h"
#include "slurm/hostlist.h"
#include "slurm/setup.h"

#include <string.h>

#define DAEMON_DEADLINE_MS (5 * SECOND_MS)

static const struct node *find_node(const struct rows *nodes, const char *name)
{
    const struct node *node = nodes->data;
    for (size_t i = 0; i < nodes->count && name; i++)
        if (strcmp(node[i].name, name) == 0)
            return &node[i];
    return NULL;
}

/* A node that only stopped answering comes back by itself, and nobody has mended it. */
static bool needs_admin(const struct node *node)
{
    return node->is_drained || (node->is_down && !text_starts_with(node->reason, "Not responding"));
}

static bool tell_state(const struct config *config, const struct node *node, bool is_in_service,
                       struct error *error)
{
    json_auto_t *request = json_pack("{s:s, s:s, s:b}", "op", "set-node-state", "node", node->name,
                                     "in_service", is_in_service);
    json_auto_t *answer = wire_call(config->socket, request, DAEMON_DEADLINE_MS, error);
    return answer;
}

static bool site_is_on(const struct cluster *cluster, const struct node *node,
                       struct error *why_not)
{
    static struct site site;
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (!node_is_in(cluster, node, &cluster->partitions[i]))
            continue;
        setup_read_site(cluster->partitions[i].name, &site);
        if (site.mode != MODE_ON)
            return FAIL(why_not, "the site has mode=%s", site_mode_names[site.mode]);
    }
    return true;
}

static bool drain(const struct config *config, const struct rows *nodes, const struct node *node,
                  const json_t *row, struct error *why_not)
{
    static struct rows partitions;
    if (!cluster_read_partitions(&partitions, why_not))
        return false;
    const struct cluster cluster = {nodes->data, nodes->count, partitions.data, partitions.count,
                                    .position_in_hostlist = position_in_hostlist};
    char reason[128] = "";
    TEXT_APPEND(reason, DRAIN_REASON "%lld jobs failed; see retryd nodes",
                json_integer_value(json_object_get(row, "failures")));
    return may_drain(&cluster, node, config->drain_suspects, why_not) &&
           site_is_on(&cluster, node, why_not) && cluster_drain(node->name, reason, why_not) &&
           tell_state(config, node, false, why_not);
}

/* Each try asks the controller for its partitions, so one that is refused waits for a change. */
static bool is_worth_a_try(const struct rows *nodes, const struct node *node)
{
    static GHashTable *tried;
    int64_t state = 1 + steady_ms() / MINUTE_MS * (int64_t)(nodes->count + 1);
    for (const struct node *other = nodes->data;
         other < (const struct node *)nodes->data + nodes->count; other++)
        state += other->is_down || other->is_drained || other->is_silent;
    if (!tried)
        tried = name_table_new(g_free);
    int64_t *last = name_table_entry(tried, node->name, sizeof *last);
    bool is_new = *last != state;
    *last = state;
    return is_new;
}

bool node_service_round(const struct config *config, const struct rows *nodes, struct error *error)
{
    json_auto_t *request = json_pack("{s:s}", "op", "nodes");
    json_auto_t *answer = wire_call(config->socket, request, DAEMON_DEADLINE_MS, error);
    const json_t *rows = json_object_get(answer, "nodes");
    const char *name;
    json_t *unused;
    json_object_foreach (json_object_get(answer, "out_of_service"), name, unused) {
        const struct node *node = find_node(nodes, name);
        if (node && !node->is_down && !node->is_drained && !tell_state(config, node, true, error))
            return false;
    }
    /* One drain a round, as the next must be judged by how the nodes are after it. */
    bool may_try = config->drain_suspects > 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const struct node *node = find_node(nodes, json_string_value(json_object_get(row, "node")));
        struct error why_not;
        if (!node || json_is_true(json_object_get(row, "out_of_service")))
            continue;
        if (needs_admin(node) && !tell_state(config, node, false, error))
            return false;
        if (!may_try || needs_admin(node) || !json_is_true(json_object_get(row, "may_drain")) ||
            !json_is_true(json_object_get(row, "settled")) || !is_worth_a_try(nodes, node))
            continue;
        may_try = !drain(config, nodes, node, row, &why_not);
        if (may_try)
            log_now_and_then("suspect node %s is not drained: %s", node->name, why_not.text);
        else
            log_line(LOG_WARNING, "suspect node %s is drained", node->name);
    }
    return answer;
}
