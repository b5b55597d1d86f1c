#include "daemon/hub/suspects.h"

#include "common/clock.h"
#include "common/name_table.h"
#include "daemon/log.h"
#include "daemon/store/event_queue.h"
#include "daemon/store/node_table.h"
#include "rules/nodes/ranking.h"
#include "slurm/hostlist.h"

/* Of the history, so many of the latest attempts are read at a start. */
#define REPLAYED_MAX 200000
/* So many rows fit in one answer. */
#define LISTED_MAX 200
#define SETTLE_MS (5 * SECOND_MS)
#define IDLE_INTERVAL_MS MINUTE_MS
/* A cluster so large that scoring it is slow is scored less often. */
#define PAUSE_PER_COST 50

static struct cluster_evidence evidence;
static int64_t last_id = UNSET;
static bool has_news;
static bool is_behind;
static void (*listener)(void);
static json_t *ranking; /* for those who may see all jobs */
static int64_t ranked_ms;
static int64_t rank_again_ms;

struct suspect {
    int64_t since_ms;
    bool is_settled;
};

static GHashTable *suspects;

static const struct suspect *find_suspect(const char *name)
{
    return suspects ? g_hash_table_lookup(suspects, name) : NULL;
}

static void add_node(const char *name, void *nodes)
{
    g_ptr_array_add(nodes, evidence_of_node(&evidence, name));
}

static void add_sighting(const struct sighting *sighting, const char *nodes, void *unused)
{
    (void)unused;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    hostlist_visit(nodes, add_node, found);
    evidence_add(&evidence, sighting, (struct node_evidence **)found->pdata, found->len);
    has_news = true;
}

static void forget(const char *name, int64_t returned_ms)
{
    evidence_start_afresh(evidence_of_node(&evidence, name), returned_ms);
}

static void begin(struct store *store)
{
    node_table_read_returns(store, forget);
    last_id = node_table_first_id(store, REPLAYED_MAX, wall_ms() - EVIDENCE_MAX_AGE_MS);
}

static void catch_up(struct store *store)
{
    if (last_id == UNSET)
        begin(store);
    is_behind = node_table_read_on(store, &last_id, add_sighting, NULL);
    int64_t began_ms = steady_ms();
    if (!ranking || (has_news && !is_behind && began_ms >= rank_again_ms) ||
        began_ms >= ranked_ms + IDLE_INTERVAL_MS) {
        json_decref(ranking);
        ranking = nodes_rank(&evidence, UNSET, LISTED_MAX, wall_ms());
        ranked_ms = steady_ms();
        rank_again_ms = ranked_ms + (ranked_ms - began_ms) * PAUSE_PER_COST;
        has_news = is_behind;
    }
}

/* True if it has yet to settle. */
static bool follow(struct store *store, bool makes_events, json_t *row, GHashTable *now)
{
    const char *name = json_string_value(json_object_get(row, "node"));
    const struct suspect *before = find_suspect(name);
    struct suspect *suspect = name_table_entry(now, name, sizeof *suspect);
    *suspect = before ? *before : (struct suspect){steady_ms()};
    if (suspect->is_settled || ranked_ms < suspect->since_ms + SETTLE_MS)
        return !suspect->is_settled;
    suspect->is_settled = true;
    log_line(LOG_WARNING, "node %s is suspect; see retryd nodes", name);
    if (makes_events)
        event_queue_note_suspect(store, row, wall_ms());
    return false;
}

/* True if one has yet to settle. */
static bool follow_all(struct store *store, bool makes_events)
{
    bool is_unsettled = false;
    GHashTable *now = name_table_new(g_free);
    for (size_t i = 0; i < json_array_size(ranking); i++)
        if (json_is_true(json_object_get(json_array_get(ranking, i), "suspect")))
            is_unsettled |= follow(store, makes_events, json_array_get(ranking, i), now);
    g_autoptr(GList) names = suspects ? g_hash_table_get_keys(suspects) : NULL;
    for (const GList *name = names; name; name = name->next)
        if (!g_hash_table_contains(now, name->data) && find_suspect(name->data)->is_settled)
            event_queue_clear_suspect(store, name->data);
    g_clear_pointer(&suspects, g_hash_table_unref);
    suspects = now;
    return is_unsettled;
}

int64_t suspects_review(struct store *store, bool makes_events)
{
    catch_up(store);
    has_news |= !is_behind && follow_all(store, makes_events);
    return is_behind ? 0 : has_news ? SUSPECTS_BUSY_INTERVAL_MS : IDLE_INTERVAL_MS;
}

void suspects_listen(void (*on_news)(void))
{
    listener = on_news;
}

static void wake(void)
{
    if (listener)
        listener();
}

void suspects_note(struct store *store, const struct report *report)
{
    /* The word of the job's other nodes may come after its attempt has been counted. */
    if (report->usage.gpu.fault != GPU_FAULT_NONE)
        node_table_read_faults(store, report->job.job_id, last_id, add_sighting, NULL);
    wake();
}

json_t *suspects_rank(struct store *store, int64_t viewer)
{
    catch_up(store);
    if (viewer != UNSET)
        return nodes_rank(&evidence, viewer, LISTED_MAX, wall_ms());
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        json_t *row = json_array_get(ranking, i);
        const struct suspect *suspect =
            find_suspect(json_string_value(json_object_get(row, "node")));
        json_object_set_new(row, "settled", json_boolean(suspect && suspect->is_settled));
    }
    return ranking ? json_incref(ranking) : json_array();
}

void suspects_start_afresh(struct store *store, const char *node)
{
    node_table_return(store, node, wall_ms());
    event_queue_clear_suspect(store, node);
    forget(node, wall_ms());
    if (suspects)
        g_hash_table_remove(suspects, node);
    json_decref(ranking);
    ranking = NULL;
    wake();
}
