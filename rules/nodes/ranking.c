#include "rules/nodes/ranking.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define JOBS_NAMED 5
#define QUICK_MS MINUTE_MS

enum finding {
    FINDING_RESCUED = SYMPTOM_COUNT,
    FINDING_QUICK,
    FINDING_SHARED,
    FINDING_COUNT
};

/* In the order in which they are told. Each follows "3 jobs of 2 users". */
static const struct {
    int finding;
    const char *key;
    const char *words;
} findings[] = {
    {SYMPTOM_GPU_BROKEN, "gpu_faults", "met a GPU that needs a reset or a repair"},
    {SYMPTOM_GPU_SEEN, "gpu_faults", "met a fault of a GPU or its driver"},
    {SYMPTOM_GPU_SAID, "gpu_faults", "printed that a GPU had failed"},
    {SYMPTOM_GPU_UNUSABLE, "gpu_faults", "could not use their GPU"},
    {FINDING_RESCUED, "succeeded_elsewhere",
     "failed here and then succeeded, unchanged, elsewhere"},
    {SYMPTOM_NODE, "node_failures", "ended as the node went down or ran out of memory"},
    {SYMPTOM_PROLOG, "prolog_failures", "could not be started, as after a failed prolog"},
    {SYMPTOM_STALL, "stalls", "stalled"},
    {FINDING_QUICK, "quick_failures", "failed within a minute of starting"},
    {FINDING_SHARED, "shared_failures", "failed on several nodes, and had this one in common"},
};

static bool shows(const struct node_failure *failure, int finding)
{
    switch (finding) {
    case FINDING_RESCUED:
        return failure->succeeded_elsewhere;
    case FINDING_QUICK:
        return failure->attempt.symptom == SYMPTOM_FAILURE &&
               failure->attempt.end_ms - failure->attempt.start_ms < QUICK_MS;
    case FINDING_SHARED:
        return failure->group;
    default:
        return finding == FINDING_COUNT || (int)failure->attempt.symptom == finding;
    }
}

struct tally {
    int jobs;
    int users;
};

/* FINDING_COUNT stands for any failure. */
static struct tally count_finding(const struct node_evidence *node, const struct node_score *score,
                                  int finding)
{
    struct tally tally = {0};
    int64_t users[NODE_FAILURES_KEPT];
    for (size_t i = score->first; i < node->count; i++) {
        if (!score->counts[i] || !shows(&node->failures[i], finding))
            continue;
        int known = 0;
        for (users[tally.users] = node->failures[i].attempt.uid;
             users[known] != users[tally.users];)
            known++;
        tally.users += known == tally.users;
        tally.jobs++;
    }
    return tally;
}

static json_t *sentence(struct tally tally, const char *words)
{
    return json_sprintf("%d job%s of %d user%s %s.", tally.jobs, tally.jobs == 1 ? "" : "s",
                        tally.users, tally.users == 1 ? "" : "s", words);
}

static json_t *name_jobs(const struct node_evidence *node, const struct node_score *score,
                         int64_t viewer)
{
    json_t *jobs = json_array();
    for (size_t i = node->count; i-- > score->first && json_array_size(jobs) < JOBS_NAMED;)
        if (score->counts[i] && (viewer == UNSET || node->failures[i].attempt.uid == viewer))
            json_array_append_new(jobs, json_string(node->failures[i].job.text));
    return jobs;
}

static json_t *describe(const struct node_evidence *node, const struct node_score *score,
                        int64_t viewer, int64_t now_ms)
{
    struct tally all = count_finding(node, score, FINDING_COUNT);
    int64_t since_ms = node->failures[score->first].attempt.end_ms;
    char words[128] = "";
    TEXT_APPEND(words, "failed here in the last %s, while %" PRId64 " succeeded",
                format_duration(divide_up(max64(1, now_ms - since_ms), MINUTE_MS) * MINUTE_MS).text,
                score->successes);
    bool has_gpu = count_finding(node, score, SYMPTOM_GPU_BROKEN).jobs +
                       count_finding(node, score, SYMPTOM_GPU_SEEN).jobs >
                   0;
    json_t *evidence = json_pack("[o]", sentence(all, words));
    json_t *row =
        json_pack("{s:s, s:b, s:b, s:f, s:i, s:i, s:I, s:f, s:s?, s:o, s:o}", "node", node->name,
                  "suspect", score->is_suspect, "may_drain", score->may_drain, "score",
                  (double)(int64_t)(score->score * 10) / 10, "failures", all.jobs, "users",
                  all.users, "successes", (json_int_t)score->successes, "expected_failures",
                  score->expected_failures, "gpu", has_gpu ? node->gpu.text : NULL, "evidence",
                  evidence, "jobs", name_jobs(node, score, viewer));
    if (has_gpu)
        json_array_append_new(evidence, json_sprintf("%s.", node->gpu.text));
    for (size_t i = 0; i < ARRAY_LENGTH(findings); i++) {
        struct tally tally = count_finding(node, score, findings[i].finding);
        json_object_set_new(
            row, findings[i].key,
            json_integer(json_integer_value(json_object_get(row, findings[i].key)) + tally.jobs));
        if (tally.jobs > 0)
            json_array_append_new(evidence, sentence(tally, findings[i].words));
    }
    return row;
}

struct ranked {
    const struct node_evidence *node;
    struct node_score score;
};

static int compare(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->score.is_suspect != b->score.is_suspect)
        return b->score.is_suspect - a->score.is_suspect;
    if (a->score.score != b->score.score)
        return a->score.score < b->score.score ? 1 : -1;
    return strcmp(a->node->name, b->node->name);
}

json_t *nodes_rank(struct cluster_evidence *cluster, int64_t viewer, size_t most, int64_t now_ms)
{
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    g_autoptr(GList) nodes = cluster->nodes ? g_hash_table_get_values(cluster->nodes) : NULL;
    for (const GList *node = nodes; node; node = node->next) {
        struct ranked ranked = {node->data, node_score(cluster, node->data, now_ms)};
        if (ranked.score.score >= LISTED_SCORE)
            g_array_append_val(listed, ranked);
    }
    g_array_sort(listed, compare);
    json_t *rows = json_array();
    for (size_t i = 0; i < listed->len && i < most; i++) {
        const struct ranked *ranked = &g_array_index(listed, struct ranked, i);
        json_array_append_new(rows, describe(ranked->node, &ranked->score, viewer, now_ms));
    }
    return rows;
}
