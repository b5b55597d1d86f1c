#include "rules/nodes/evidence.h"

#include "common/name_table.h"
#include "common/text.h"

#include <string.h>

/* So that one user's broken array pushes out nobody else's evidence. */
#define FAILURES_PER_USER 12
/* By then all that was running beside a failure has ended, or says little about it. */
#define SETTLED_MS DAY_MS

static void drop(struct node_evidence *node, size_t index)
{
    struct node_failure *failure = &node->failures[index];
    if (failure->group && --failure->group->holders == 0)
        free(failure->group);
    memmove(failure, failure + 1, (--node->count - index) * sizeof *failure);
}

void evidence_start_afresh(struct node_evidence *node, int64_t now_ms)
{
    node->returned_ms = now_ms;
    while (node->count > 0)
        drop(node, node->count - 1);
}

static void free_node(void *data)
{
    struct node_evidence *node = data;
    evidence_start_afresh(node, 0);
    free(node->failures);
    g_free(node);
}

void evidence_free(struct cluster_evidence *cluster)
{
    g_clear_pointer(&cluster->nodes, g_hash_table_unref);
    memset(cluster, 0, sizeof *cluster);
}

struct node_evidence *evidence_of_node(struct cluster_evidence *cluster, const char *name)
{
    if (!cluster->nodes)
        cluster->nodes = name_table_new(free_node);
    struct node_evidence *node = name_table_entry(cluster->nodes, name, sizeof *node);
    TEXT_COPY(node->name, name);
    node->key = sighting_hash(0, name);
    return node;
}

/* Of a user's failures, the one that any bug would explain goes first. */
static void make_room(struct node_evidence *node, int64_t uid)
{
    size_t own = 0;
    size_t weakest = 0;
    for (size_t i = 0; i < node->count; i++) {
        const struct node_failure *failure = &node->failures[i];
        if (failure->attempt.uid == uid &&
            (own++ == 0 || failure->usual.chance > 10 * node->failures[weakest].usual.chance))
            weakest = i;
    }
    if (own >= FAILURES_PER_USER)
        drop(node, weakest);
    else if (node->count == NODE_FAILURES_KEPT)
        drop(node, 0);
}

static void add_failure(struct cluster_evidence *cluster, struct node_evidence *node,
                        const struct sighting *sighting, struct node_failure failure)
{
    if (sighting->start_ms < node->returned_ms ||
        (!node->failures && !(node->failures = calloc(NODE_FAILURES_KEPT, sizeof failure))))
        return;
    /* A later word on the same attempt takes the place of the first. */
    for (size_t i = node->count; i-- > 0;)
        if (node->failures[i].job_id == failure.job_id &&
            node->failures[i].attempt.start_ms == failure.attempt.start_ms)
            drop(node, i);
    make_room(node, sighting->uid);
    failure.successes_before = node->successes;
    usual_for(&cluster->counts, &failure.attempt, node->key, &failure.usual);
    if (failure.group)
        failure.group->holders++;
    if (sighting->gpu.text[0])
        node->gpu = sighting->gpu;
    node->failures[node->count++] = failure;
}

static bool is_among(const struct node_evidence *node, struct node_evidence *const *nodes,
                     size_t count)
{
    while (count > 0 && nodes[count - 1] != node)
        count--;
    return count > 0;
}

static void note_rescue(const struct cluster_evidence *cluster, const struct sighting *success,
                        struct node_evidence *const *nodes, size_t count)
{
    GHashTableIter all;
    void *entry;
    for (g_hash_table_iter_init(&all, cluster->nodes);
         g_hash_table_iter_next(&all, NULL, &entry);) {
        struct node_evidence *node = entry;
        for (struct node_failure *failure = node->failures;
             node->count > 0 && failure < node->failures + node->count; failure++)
            if (failure->job_id == success->job_id && failure->attempt.uid == success->uid &&
                failure->size_hash == success->size_hash && !is_among(node, nodes, count))
                failure->succeeded_elsewhere = true;
    }
}

void evidence_add(struct cluster_evidence *cluster, const struct sighting *sighting,
                  struct node_evidence *const *nodes, size_t count)
{
    struct node_failure failure = {{sighting->symptom, sighting->uid, sighting->name_hash,
                                    sighting->start_ms, sighting->end_ms},
                                   sighting->job_id,
                                   sighting->job,
                                   sighting->size_hash,
                                   .usual = {1, 1}};
    AUTO_FREE uint64_t *keys = calloc(count + 1, sizeof *keys);
    if (!keys)
        return;
    for (size_t i = 0; i < count; i++)
        keys[i] = nodes[i]->key;
    usual_add(&cluster->counts, &failure.attempt, keys, count);
    if (sighting->symptom == SYMPTOM_NONE) {
        for (size_t i = 0; i < count; i++)
            nodes[i]->successes++;
        if (sighting->size_hash)
            note_rescue(cluster, sighting, nodes, count);
        return;
    }
    if (count > 1) {
        if (!(failure.group = malloc(sizeof *failure.group + count * sizeof(void *))))
            return;
        *failure.group = (struct node_group){1, count};
        memcpy(failure.group->nodes, nodes, count * sizeof(void *));
    }
    for (size_t i = 0; i < count; i++)
        add_failure(cluster, nodes[i], sighting, failure);
    if (failure.group && --failure.group->holders == 0)
        free(failure.group);
}

void evidence_refresh(struct cluster_evidence *cluster, struct node_evidence *node, int64_t now_ms)
{
    for (size_t i = node->count; i-- > 0;) {
        struct node_failure *failure = &node->failures[i];
        int64_t age_ms = now_ms - failure->attempt.end_ms;
        if (age_ms > EVIDENCE_MAX_AGE_MS)
            drop(node, i);
        else if (age_ms < SETTLED_MS)
            usual_for(&cluster->counts, &failure->attempt, node->key, &failure->usual);
    }
}
