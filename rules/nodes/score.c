#include "rules/nodes/score.h"

#include "common/name_table.h"

#include <math.h>

/* The two kinds of bad node that are looked for, by the share of sound jobs that they fail. */
static const double bad_shares[] = {0.9, 0.2};

/* One user's failures within this span may all have one cause of their own. */
#define REPEAT_SPAN_MS (6 * HOUR_MS)
/* So each is at least this likely: the second, the third, and so on. */
static const double repeat_chances[] = {0.25, 0.4, 0.6, 0.9, 1};
/* A job that then succeeded elsewhere had no bug, but it may have met the same passing trouble. */
#define PASSING_REPEAT_CHANCE 0.03
/* Failures that end this close together, of jobs that ran side by side, are one event. */
#define EVENT_MS MINUTE_MS
#define SIDE_BY_SIDE_MS SECOND_MS
/* The rivals of a node for the blame are compared only down to this score. */
#define LEAST_CONTESTED_SCORE 1.0

static bool is_drivers_word(const struct node_failure *failure)
{
    return failure->attempt.symptom >= SYMPTOM_GPU_SEEN;
}

static bool is_slurms_or_drivers_word(const struct node_failure *failure)
{
    return is_drivers_word(failure) || failure->attempt.symptom == SYMPTOM_PROLOG ||
           failure->attempt.symptom == SYMPTOM_NODE;
}

static bool is_unproven(const struct node_failure *failure)
{
    return failure->attempt.symptom == SYMPTOM_GPU_UNUSABLE && !failure->succeeded_elsewhere;
}

static bool is_one_event(const struct circumstances *a, const struct circumstances *b)
{
    return llabs(a->end_ms - b->end_ms) < EVENT_MS &&
           min64(a->end_ms, b->end_ms) - max64(a->start_ms, b->start_ms) > SIDE_BY_SIDE_MS;
}

/* Of this failure on a healthy node, given those before it. */
static double chance_of(const struct node_evidence *node, size_t index)
{
    const struct node_failure *failure = &node->failures[index];
    enum symptom symptom = failure->attempt.symptom;
    bool is_nodes = symptom == SYMPTOM_PROLOG || symptom == SYMPTOM_NODE;
    bool is_no_bug = failure->succeeded_elsewhere || is_nodes;
    double chance = is_no_bug ? failure->usual.passing_chance : failure->usual.chance;
    size_t repeats = 0;
    for (const struct node_failure *earlier = node->failures; earlier < failure; earlier++) {
        bool is_repeat = earlier->attempt.uid == failure->attempt.uid &&
                         failure->attempt.end_ms - earlier->attempt.end_ms < REPEAT_SPAN_MS;
        bool is_same_event = is_one_event(&earlier->attempt, &failure->attempt);
        /* A node that goes down takes all of its jobs with it. */
        if (is_same_event && is_nodes && earlier->attempt.symptom == symptom)
            return 1;
        is_no_bug &= !(is_same_event && is_repeat);
        repeats += is_repeat;
    }
    if (repeats == 0 || is_drivers_word(failure))
        return chance;
    if (is_no_bug || symptom == SYMPTOM_GPU_SAID)
        return fmax(chance, PASSING_REPEAT_CHANCE);
    return fmax(chance, repeat_chances[min64((int64_t)repeats, ARRAY_LENGTH(repeat_chances)) - 1]);
}

/* A sum that starts again from 0 whenever it would fall below, as in Page's CUSUM test. */
struct run {
    double bad_share;
    double score;
    bool is_suspect;
    size_t first;
    int64_t time_ms;
    int64_t successes;
    double peak; /* of any run so far */
};

static void advance(struct run *run, size_t next, int64_t successes, int64_t time_ms)
{
    run->score *= exp2(-(double)max64(0, time_ms - run->time_ms) / (double)EVIDENCE_HALF_LIFE_MS);
    run->score += (double)(successes - run->successes) * log(1 - run->bad_share);
    run->is_suspect &= run->score >= SUSPECT_SCORE / 2;
    if (run->score <= 0)
        *run = (struct run){run->bad_share, .first = next};
    run->time_ms = max64(run->time_ms, time_ms);
    run->successes = successes;
}

/* chances has 1 for a failure that is not to count. */
static struct run best_run(const struct node_evidence *node, const double *chances, int64_t now_ms)
{
    struct run best = {0};
    double peak = 0;
    for (size_t kind = 0; kind < ARRAY_LENGTH(bad_shares); kind++) {
        struct run run = {bad_shares[kind]};
        for (size_t i = 0; i < node->count; i++) {
            advance(&run, i, node->failures[i].successes_before, node->failures[i].attempt.end_ms);
            run.score += log(1 + run.bad_share * (1 - chances[i]) / chances[i]);
            run.is_suspect |= run.score >= SUSPECT_SCORE;
            peak = fmax(peak, run.score);
        }
        advance(&run, node->count, node->successes, now_ms);
        if (kind == 0 || run.is_suspect > best.is_suspect ||
            (run.is_suspect == best.is_suspect && run.score > best.score))
            best = run;
    }
    best.peak = peak;
    return best;
}

/* As if every failure of a job on several nodes were this node's. */
static struct run accuse(struct cluster_evidence *cluster, struct node_evidence *node,
                         double *chances, int64_t now_ms)
{
    evidence_refresh(cluster, node, now_ms);
    for (size_t i = 0; i < node->count; i++)
        chances[i] = is_unproven(&node->failures[i]) ? 1 : chance_of(node, i);
    return best_run(node, chances, now_ms);
}

/* Nodes that have always failed together cannot be told apart, so a tie accuses none of them. */
static bool has_rival(struct cluster_evidence *cluster, const struct node_evidence *node,
                      const struct node_group *group, double score, GHashTable *known,
                      int64_t now_ms)
{
    double chances[NODE_FAILURES_KEPT];
    for (size_t i = 0; i < group->count; i++) {
        struct node_evidence *rival = group->nodes[i];
        if (rival == node)
            continue;
        bool is_known = g_hash_table_contains(known, rival->name);
        double *its_score = name_table_entry(known, rival->name, sizeof *its_score);
        if (!is_known)
            *its_score = accuse(cluster, rival, chances, now_ms).score;
        if (*its_score > score - LEAST_CONTESTED_SCORE)
            return true;
    }
    return false;
}

/*
 * What a user's program prints, and how it exits, is that user's to choose. So this is the run that
 * is weakest without one user's failures, but for those that the function says are beyond them.
 */
static struct run without_any_one_user(const struct node_evidence *node, const double *chances,
                                       size_t first,
                                       bool (*is_beyond_user)(const struct node_failure *),
                                       int64_t now_ms)
{
    struct run weakest = {.score = INFINITY, .peak = INFINITY};
    for (size_t left_out = first; left_out < node->count; left_out++) {
        double others[NODE_FAILURES_KEPT];
        for (size_t i = 0; i < node->count; i++) {
            bool is_users = node->failures[i].attempt.uid == node->failures[left_out].attempt.uid &&
                            !is_beyond_user(&node->failures[i]);
            others[i] = is_users || i < first ? 1 : chances[i];
        }
        struct run run = best_run(node, others, now_ms);
        weakest.score = fmin(weakest.score, run.score);
        weakest.peak = fmin(weakest.peak, run.peak);
    }
    return weakest;
}

struct node_score node_score(struct cluster_evidence *cluster, struct node_evidence *node,
                             int64_t now_ms)
{
    struct node_score result = {0};
    double chances[NODE_FAILURES_KEPT];
    double at_most = accuse(cluster, node, chances, now_ms).score;
    g_autoptr(GHashTable) rivals = name_table_new(g_free);
    for (size_t i = 0; i < node->count; i++) {
        const struct node_group *group = node->failures[i].group;
        result.counts[i] = !group || (at_most > LEAST_CONTESTED_SCORE &&
                                      !has_rival(cluster, node, group, at_most, rivals, now_ms));
        result.counts[i] &= !is_unproven(&node->failures[i]);
        chances[i] = result.counts[i] ? chances[i] : 1;
    }
    struct run run = best_run(node, chances, now_ms);
    result.score = run.score;
    /* By the peak, so that a suspect stays one until its own score has fallen. */
    result.is_suspect =
        run.is_suspect &&
        without_any_one_user(node, chances, run.first, is_slurms_or_drivers_word, now_ms).peak >=
            SUSPECT_SCORE / 2;
    result.may_drain =
        result.is_suspect &&
        without_any_one_user(node, chances, run.first, is_drivers_word, now_ms).score >=
            SUSPECT_SCORE / 2;
    result.first = run.first;
    result.successes =
        run.first < node->count ? node->successes - node->failures[run.first].successes_before : 0;
    for (size_t i = run.first; i < node->count; i++)
        result.expected_failures += result.counts[i] ? node->failures[i].usual.chance : 0;
    return result;
}
