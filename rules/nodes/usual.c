#include "rules/nodes/usual.h"

#include <math.h>
#include <stddef.h>

/* Jobs of one user and one name that start within such a span are taken for the same work. */
#define WORK_SPAN_MS (6 * HOUR_MS)
#define USER_SPAN_MS DAY_MS
#define CLUSTER_SPAN_MS (5 * MINUTE_MS)
#define BREADTH_SPAN_MS HOUR_MS
#define BREADTH_USUAL_DAYS 7

/* With nothing to go by, this share of jobs fails. It weighs as much as so many attempts. */
#define FIRST_GUESS 0.05
#define GUESS_WEIGHT 2.0
/* However good its record, work may have just been broken. */
#define LEAST_CHANCE 0.004
/* So that a few nodes that fail everything do not look like trouble everywhere. */
#define FAILURES_PER_NODE 2
/* A key has this many places to choose from. */
#define WAYS 4

/* The last steps of SplitMix64, which spread any change over all bits. */
uint64_t counts_key(uint64_t key, uint64_t part)
{
    key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9) + part + 1;
    key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 31;
}

static size_t first_slot(uint64_t key)
{
    return key % (COUNTS_KEPT / WAYS) * WAYS;
}

struct count counts_get(const struct counts *counts, uint64_t key)
{
    for (size_t i = 0; i < WAYS; i++)
        if (counts->slots[first_slot(key) + i].key == key)
            return counts->slots[first_slot(key) + i];
    return (struct count){0};
}

/* The places are kept in the order of their last use, so the one that goes is the stalest. */
struct count counts_add(struct counts *counts, uint64_t key, double attempts, double failures)
{
    struct count *slots = &counts->slots[first_slot(key)];
    struct count before = counts_get(counts, key);
    size_t place = 0;
    while (place + 1 < WAYS && slots[place].key != key)
        place++;
    for (; place > 0; place--)
        slots[place] = slots[place - 1];
    slots[0] =
        (struct count){key, before.attempts + (float)attempts, before.failures + (float)failures};
    return before;
}

/* For the symptoms that a bug does not cause: how often a healthy node shows each. */
static const double rare_chances[SYMPTOM_COUNT] = {
    [SYMPTOM_PROLOG] = 2e-3,       [SYMPTOM_NODE] = 1e-3,     [SYMPTOM_GPU_SAID] = 1e-3,
    [SYMPTOM_GPU_UNUSABLE] = 1e-3, [SYMPTOM_GPU_SEEN] = 2e-4, [SYMPTOM_GPU_BROKEN] = 1e-7,
};

enum key_kind {
    KEY_WORK,
    KEY_USER,
    KEY_CLUSTER, /* its attempts are the failures that were to be expected */
    KEY_BREADTH, /* counts each work once, by its first attempt to end in the span */
    KEY_SYMPTOM  /* counts nodes; and for SYMPTOM_NONE, those that ended any job */
};

static uint64_t key_of(enum key_kind kind, uint64_t subject, int64_t span)
{
    return counts_key(counts_key(kind, subject), (uint64_t)span);
}

static uint64_t work_key(const struct circumstances *attempt)
{
    return key_of(KEY_WORK, counts_key(attempt->name_hash, (uint64_t)attempt->uid),
                  attempt->start_ms / WORK_SPAN_MS);
}

static uint64_t user_key(const struct circumstances *attempt, int64_t spans_back)
{
    return key_of(KEY_USER, (uint64_t)attempt->uid, attempt->start_ms / USER_SPAN_MS - spans_back);
}

/* A success anywhere clears the work, but a failure on the node in question must not accuse it. */
static void add_elsewhere(const struct counts *counts, uint64_t key, uint64_t node,
                          struct count *sum)
{
    struct count all = counts_get(counts, key);
    float here = fminf(all.failures, counts_get(counts, counts_key(key, node)).failures);
    sum->attempts += all.attempts - here;
    sum->failures += all.failures - here;
}

static struct usual by_its_work(const struct counts *counts, const struct circumstances *attempt,
                                uint64_t node)
{
    struct count user = {0};
    struct count work = {0};
    add_elsewhere(counts, user_key(attempt, 0), node, &user);
    add_elsewhere(counts, user_key(attempt, 1), node, &user);
    add_elsewhere(counts, work_key(attempt), node, &work);
    double of_user = (user.failures + FIRST_GUESS * GUESS_WEIGHT) / (user.attempts + GUESS_WEIGHT);
    double of_work = (work.failures + of_user * GUESS_WEIGHT) / (work.attempts + GUESS_WEIGHT);
    /* Work that has succeeded is not simply broken, so only its own record counts. */
    return (struct usual){fmax(LEAST_CHANCE, of_work),
                          fmax(LEAST_CHANCE, work.failures / (work.attempts + GUESS_WEIGHT))};
}

/* Under the spans on either side too, so that it does not matter where a span happens to end. */
static void count_node(struct counts *counts, enum symptom symptom, int64_t span, uint64_t node)
{
    for (int64_t near = span - 1; near <= span + 1; near++) {
        uint64_t key = key_of(KEY_SYMPTOM, symptom, near);
        if (counts_add(counts, counts_key(key, node), 0, 1).failures == 0)
            counts_add(counts, key, 1, 1);
    }
}

static void count_work(struct counts *counts, const struct circumstances *attempt, uint64_t node)
{
    bool has_failed = attempt->symptom != SYMPTOM_NONE;
    uint64_t key = key_of(KEY_BREADTH, BREADTH_SPAN_MS, attempt->end_ms / BREADTH_SPAN_MS);
    /* One failure for each node, so that a few that fail everything are not taken for all. */
    if (counts_add(counts, counts_key(key, work_key(attempt)), 1, 0).attempts > 0 ||
        (has_failed && counts_add(counts, counts_key(key, node), 0, 1).failures > 0))
        return;
    counts_add(counts, key, 1, has_failed);
    counts_add(counts, key_of(KEY_BREADTH, DAY_MS, attempt->end_ms / DAY_MS), 1, has_failed);
}

void usual_add(struct counts *counts, const struct circumstances *attempt, const uint64_t *nodes,
               size_t count)
{
    int64_t span = attempt->end_ms / CLUSTER_SPAN_MS;
    bool has_failed = attempt->symptom != SYMPTOM_NONE;
    for (size_t i = 0; i < count; i++) {
        count_node(counts, SYMPTOM_NONE, span, nodes[i]);
        /* A failure on several nodes is of only one of them. */
        if (rare_chances[attempt->symptom] > 0 && i == 0)
            count_node(counts, attempt->symptom, span, nodes[i]);
    }
    if (count == 0)
        return;
    count_work(counts, attempt, nodes[0]);
    double expected = by_its_work(counts, attempt, nodes[0]).chance;
    const uint64_t keys[] = {work_key(attempt), user_key(attempt, 0)};
    for (size_t key = 0; key < ARRAY_LENGTH(keys); key++) {
        counts_add(counts, keys[key], 1, has_failed);
        for (size_t i = 0; i < count && has_failed; i++)
            counts_add(counts, counts_key(keys[key], nodes[i]), 0, 1);
    }
    /* Work that is known to fail says nothing of the cluster. */
    uint64_t cluster = key_of(KEY_CLUSTER, 0, span);
    if (expected > 0.5 ||
        (has_failed &&
         counts_get(counts, counts_key(cluster, nodes[0])).failures >= FAILURES_PER_NODE))
        return;
    counts_add(counts, cluster, expected, has_failed);
    if (has_failed)
        counts_add(counts, counts_key(cluster, nodes[0]), 0, 1);
}

/* How many times as often as expected jobs failed on the other nodes, at about that time. */
static double trouble_everywhere(const struct counts *counts, int64_t span, uint64_t node)
{
    double most = 1;
    for (int64_t near = span - 1; near <= span + 1; near++) {
        uint64_t key = key_of(KEY_CLUSTER, 0, near);
        struct count all = counts_get(counts, key);
        double failures = all.failures - counts_get(counts, counts_key(key, node)).failures;
        /* Less what chance alone would add. */
        most = fmax(most, (failures - 2 * sqrt((double)all.attempts)) / (all.attempts + 1));
    }
    return most;
}

/*
 * Trouble that lasts for hours becomes each work's own record, and so is looked for apart: the
 * share of all works that failed in those hours, above that of the days before.
 */
static double lasting_trouble(const struct counts *counts, int64_t end_ms, uint64_t node)
{
    struct count before = {0};
    for (int64_t back = 1; back <= BREADTH_USUAL_DAYS; back++)
        add_elsewhere(counts, key_of(KEY_BREADTH, DAY_MS, end_ms / DAY_MS - back), node, &before);
    double usual =
        (before.failures + FIRST_GUESS * GUESS_WEIGHT) / (before.attempts + GUESS_WEIGHT);
    double most = 0;
    for (int64_t near = -1; near <= 1; near++) {
        uint64_t key = key_of(KEY_BREADTH, BREADTH_SPAN_MS, end_ms / BREADTH_SPAN_MS + near);
        struct count now = counts_get(counts, key);
        now.failures -= fminf(1, counts_get(counts, counts_key(key, node)).failures);
        double expected = usual * now.attempts;
        /* Less what chance alone, or two other bad nodes, would add. */
        most = fmax(most, (now.failures - expected - 3 * sqrt(expected) - 2) / (now.attempts + 1));
    }
    return most;
}

static double other_nodes(const struct counts *counts, enum symptom symptom, int64_t span,
                          uint64_t node)
{
    uint64_t key = key_of(KEY_SYMPTOM, symptom, span);
    bool is_among = counts_get(counts, counts_key(key, node)).failures > 0;
    return fmax(0, counts_get(counts, key).failures - (float)is_among);
}

/* The share of the other nodes that showed the same symptom at about that time. */
static double share_of_nodes(const struct counts *counts, enum symptom symptom, int64_t span,
                             uint64_t node)
{
    double showing = other_nodes(counts, symptom, span, node);
    double active = other_nodes(counts, SYMPTOM_NONE, span, node);
    /* Two bad nodes among many are still two bad nodes. */
    return showing < active ? fmax(0, showing - 1) / active : showing > 0;
}

bool usual_for(const struct counts *counts, const struct circumstances *failure, uint64_t node,
               struct usual *usual)
{
    int64_t span = failure->end_ms / CLUSTER_SPAN_MS;
    if (counts_get(counts, counts_key(work_key(failure), node)).failures == 0 ||
        counts_get(counts, counts_key(key_of(KEY_SYMPTOM, SYMPTOM_NONE, span), node)).failures == 0)
        return false;
    double rare = rare_chances[failure->symptom];
    if (rare > 0) {
        usual->chance = usual->passing_chance =
            fmin(1, fmax(rare, 2 * share_of_nodes(counts, failure->symptom, span, node)));
        return true;
    }
    double trouble = trouble_everywhere(counts, span, node);
    double least = lasting_trouble(counts, failure->end_ms, node);
    *usual = by_its_work(counts, failure, node);
    *usual = (struct usual){fmin(1, fmax(least, usual->chance * trouble)),
                            fmin(1, fmax(least, usual->passing_chance * trouble))};
    return true;
}
