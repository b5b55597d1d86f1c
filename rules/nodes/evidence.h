/* What is remembered of each node: its latest failures, and the successes between them. Pure. */
#pragma once

#include "rules/nodes/usual.h"

#include <glib.h>

#define NODE_FAILURES_KEPT 64
/* Evidence counts half after the first of these, and is dropped after the second. */
#define EVIDENCE_HALF_LIFE_MS (7 * DAY_MS)
#define EVIDENCE_MAX_AGE_MS (14 * DAY_MS)

/* The nodes of a job that failed on one of several. */
struct node_group {
    size_t holders;
    size_t count;
    struct node_evidence *nodes[];
};

struct node_failure {
    struct circumstances attempt;
    int64_t job_id;
    struct label job;
    uint64_t size_hash;
    int64_t successes_before; /* on this node, ever */
    struct usual usual;
    bool succeeded_elsewhere; /* the same job then did, unchanged */
    struct node_group *group; /* NULL if it is this node's alone */
};

struct node_evidence {
    char name[NODE_NAME_SIZE];
    uint64_t key;
    int64_t returned_ms; /* to service: nothing before that counts */
    int64_t successes;
    struct gpu_fault_text gpu; /* the latest */
    size_t count;
    struct node_failure *failures; /* the oldest first */
};

/* All zeros is an empty one. It takes 4 MiB, and 8 KiB for each node that has failed a job. */
struct cluster_evidence {
    struct counts counts;
    GHashTable *nodes; /* of struct node_evidence, by name */
};

void evidence_free(struct cluster_evidence *cluster);

struct node_evidence *evidence_of_node(struct cluster_evidence *cluster, const char *name);

/* Attempts come in about the order of their ends. nodes are those that this one counts for. */
void evidence_add(struct cluster_evidence *cluster, const struct sighting *sighting,
                  struct node_evidence *const *nodes, size_t count);

/* An admin has returned the node to service. */
void evidence_start_afresh(struct node_evidence *node, int64_t now_ms);

/* Drops what is too old, and weighs the rest by what has become known since. */
void evidence_refresh(struct cluster_evidence *cluster, struct node_evidence *node, int64_t now_ms);
