#include "slurm/cluster.h"

#include "common/text.h"
#include "slurm/accounting.h"
#include "slurm/call.h"
#include "slurm/hostlist.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* An admin changes a limit with sacctmgr, which restarts nothing that could drop our copy. */
#define ACCOUNTING_MAX_AGE_MS (2 * SECOND_MS)
#define OVER_TIME_MAX_AGE_MS (2 * SECOND_MS)
#define OWN_NODE_MAX_AGE_MS (10 * MINUTE_MS)

static bool fits(const char *text, size_t size)
{
    return !text || strlen(text) < size;
}

/* Under PrivateData, a user is refused such a list, and must do without it. */
static bool is_only_private(struct error *error)
{
    return errno == ESLURM_ACCESS_DENIED || fail_with_slurm_error(error);
}

/* All of them, unless there is a name. */
static bool list_nodes(const void *name, FILE *stream, struct error *error)
{
    node_info_msg_t *found = NULL;
    if ((name ? slurm_load_node_single(&found, (char *)name, SHOW_HERE)
              : slurm_load_node(0, &found, SHOW_HERE)) != SLURM_SUCCESS)
        return is_only_private(error);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const node_info_t *node = &found->node_array[i];
        uint32_t state = node->node_state & NODE_STATE_BASE;
        if (!node->name || state == NODE_STATE_FUTURE)
            continue;
        struct node row = {
            .has_long_lists =
                !fits(node->features, sizeof row.features) || !fits(node->gres, sizeof row.gres),
            .is_down = state == NODE_STATE_DOWN,
            .is_drained = node->node_state & NODE_STATE_DRAIN,
            .is_silent = node->node_state &
                         (NODE_STATE_NO_RESPOND | NODE_STATE_FAIL | NODE_STATE_INVALID_REG),
            .mem_mb = (int64_t)(node->real_memory - node->mem_spec_limit),
            .cpus = node->cpus_efctv ? node->cpus_efctv : node->cpus,
            .slurmd_start_s = node->slurmd_start_time,
        };
        TEXT_COPY(row.name, node->name);
        TEXT_COPY(row.features, node->features);
        TEXT_COPY(row.gres, node->gres);
        TEXT_COPY(row.reason, node->reason);
        fwrite(&row, sizeof row, 1, stream);
    }
    return true;
}

static void copy_limits(const partition_info_t *partition, struct partition *row)
{
    row->max_time_s = partition->max_time < NO_VAL ? (int64_t)partition->max_time * 60 : 0;
    row->default_time_s =
        partition->default_time < NO_VAL ? (int64_t)partition->default_time * 60 : row->max_time_s;
    row->is_default = partition->flags & PART_FLAG_DEFAULT;
    row->limits_submit_hosts =
        partition->allow_alloc_nodes && strcasecmp(partition->allow_alloc_nodes, "ALL") != 0;
    row->max_cpus_per_node =
        partition->max_cpus_per_node < NO_VAL ? partition->max_cpus_per_node : 0;
    row->mem_limit_is_clusters = !partition->max_mem_per_cpu;
    uint64_t memory =
        row->mem_limit_is_clusters ? slurm_conf.max_mem_per_cpu : partition->max_mem_per_cpu;
    if ((memory & ~MEM_PER_CPU) <= MAX_SIZE_MB)
        *(memory & MEM_PER_CPU ? &row->max_mem_per_cpu_mb : &row->max_mem_mb) =
            (int64_t)(memory & ~MEM_PER_CPU);
    uint16_t minutes = partition->over_time_limit == NO_VAL16 ? slurm_conf.over_time_limit
                                                              : partition->over_time_limit;
    row->over_time_s = minutes == INFINITE16 ? MAX_DURATION_MS / SECOND_MS : (int64_t)minutes * 60;
}

static bool list_partitions(const void *unused, FILE *stream, struct error *error)
{
    (void)unused;
    partition_info_msg_t *found = NULL;
    if (slurm_load_partitions(0, &found, SHOW_HERE) != SLURM_SUCCESS)
        return is_only_private(error);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const partition_info_t *partition = &found->partition_array[i];
        struct partition row = {0};
        TEXT_COPY(row.name, partition->name);
        TEXT_COPY(row.qos, partition->qos_char);
        TEXT_COPY(row.nodes, fits(partition->nodes, sizeof row.nodes) ? partition->nodes : "ALL");
        copy_limits(partition, &row);
        fwrite(&row, sizeof row, 1, stream);
    }
    return true;
}

bool cluster_read_nodes(struct rows *nodes, struct error *error)
{
    return rows_read(&(struct rows_source){list_nodes, NULL, sizeof(struct node)}, nodes, error);
}

bool cluster_read_node(const char *name, struct node *node, struct error *error)
{
    struct rows found = {0};
    bool is_read = rows_read(&(struct rows_source){list_nodes, name, sizeof *node, "own-node",
                                                   OWN_NODE_MAX_AGE_MS},
                             &found, error) &&
                   (found.count == 1 || FAIL(error, "the controller does not know node %s", name));
    if (is_read)
        *node = *(const struct node *)found.data;
    rows_free(&found);
    return is_read;
}

bool cluster_read_partitions(struct rows *partitions, struct error *error)
{
    return rows_read(&(struct rows_source){list_partitions, NULL, sizeof(struct partition)},
                     partitions, error);
}

bool cluster_read_over_time(const char *partition, int64_t *over_time_s, struct error *error)
{
    struct rows rows = {0};
    bool is_read = rows_read(&(struct rows_source){list_partitions, NULL, sizeof(struct partition),
                                                   "partitions", OVER_TIME_MAX_AGE_MS},
                             &rows, error);
    const struct partition *partitions = rows.data;
    for (size_t i = 0; is_read && i < rows.count; i++)
        if (strcmp(partitions[i].name, partition) == 0)
            *over_time_s = partitions[i].over_time_s;
    rows_free(&rows);
    return is_read;
}

bool cluster_has_one_node(void)
{
    struct rows nodes = {0};
    struct error not_known;
    bool has_one = cluster_read_nodes(&nodes, &not_known) && nodes.count == 1;
    rows_free(&nodes);
    return has_one;
}

const char *first_node_down(const struct rows *nodes, const char *node_list)
{
    const struct node *node = nodes->data;
    for (size_t i = 0; i < nodes->count; i++)
        if (node[i].is_down && position_in_hostlist(node[i].name, node_list) >= 0)
            return node[i].name;
    return NULL;
}

bool cluster_read(int64_t uid, int64_t max_age_ms, struct cluster *cluster, struct error *error)
{
    static struct rows nodes;
    static struct rows partitions;
    static struct rows holders;
    char holders_name[32];
    snprintf(holders_name, sizeof holders_name, "limits-of-%" PRId64, uid);
    if (!rows_read(
            &(struct rows_source){list_nodes, NULL, sizeof(struct node), "nodes", max_age_ms},
            &nodes, error) ||
        !rows_read(&(struct rows_source){list_partitions, NULL, sizeof(struct partition),
                                         "partitions", max_age_ms},
                   &partitions, error) ||
        !rows_read(&(struct rows_source){accounting_list, &uid, sizeof(struct limit_holder),
                                         holders_name, ACCOUNTING_MAX_AGE_MS},
                   &holders, error))
        return false;
    *cluster = (struct cluster){nodes.data,
                                nodes.count,
                                partitions.data,
                                partitions.count,
                                holders.data,
                                holders.count,
                                max64(nodes.age_ms, partitions.age_ms),
                                position_in_hostlist,
                                hostlist_shorten,
                                hostlists_overlap};
    return true;
}

struct reservation_lookup {
    char names[256]; /* each between commas */
    int64_t end_ms;
};

static bool find_reservation_end(void *data, struct error *error)
{
    /* A job waits for such a reservation's next turn, or runs outside it. */
    const uint64_t outlives_its_end = RESERVE_FLAG_HOURLY | RESERVE_FLAG_DAILY |
                                      RESERVE_FLAG_WEEKDAY | RESERVE_FLAG_WEEKEND |
                                      RESERVE_FLAG_WEEKLY | RESERVE_FLAG_FLEX;
    struct reservation_lookup *lookup = data;
    reserve_info_msg_t *found = NULL;
    if (slurm_load_reservations(0, &found) != SLURM_SUCCESS)
        return is_only_private(error);
    for (uint32_t i = 0; i < found->record_count; i++) {
        const reserve_info_t *reservation = &found->reservation_array[i];
        char name[sizeof lookup->names] = "";
        TEXT_APPEND(name, ",%s,", reservation->name);
        if (!strstr(lookup->names, name))
            continue;
        if (reservation->flags & outlives_its_end) {
            lookup->end_ms = UNSET;
            break;
        }
        lookup->end_ms = max64(lookup->end_ms, reservation->end_time * SECOND_MS);
    }
    return true;
}

bool cluster_read_reservation(const char *names, int64_t *end_ms, struct error *error)
{
    struct reservation_lookup lookup = {"", UNSET};
    TEXT_APPEND(lookup.names, ",%s,", names);
    bool answered = call_slurm(find_reservation_end, &lookup, sizeof lookup, error);
    *end_ms = lookup.end_ms;
    return answered;
}

static bool drain_node(void *data, struct error *error)
{
    char *const *words = data;
    node_info_msg_t *found = NULL;
    if (slurm_load_node_single(&found, words[0], SHOW_HERE) != SLURM_SUCCESS)
        return fail_with_slurm_error(error);
    if (found->record_count != 1 || (found->node_array[0].node_state & NODE_STATE_DRAIN) ||
        (found->node_array[0].node_state & NODE_STATE_BASE) == NODE_STATE_DOWN)
        return FAIL(error, "it has just been taken out of service");
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = words[0];
    update.reason = words[1];
    update.node_state = NODE_STATE_DRAIN;
    return slurm_update_node(&update) == SLURM_SUCCESS || fail_with_slurm_error(error);
}

bool cluster_drain(const char *name, const char *reason, struct error *error)
{
    const char *words[] = {name, reason};
    return call_slurm(drain_node, words, sizeof words, error);
}
