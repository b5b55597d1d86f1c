/* How likely a failure would have been on a healthy node, going by the jobs on all others. Pure. */
#pragma once

#include "rules/nodes/sighting.h"

#include <stdint.h>

/*
 * Counts of attempts and failures, by a key that the caller makes up, in a fixed amount of memory.
 * A new key may push an old one out. Pure.
 */
#define COUNTS_KEPT (1 << 18)

struct count {
    uint64_t key;
    float attempts;
    float failures;
};

struct counts {
    struct count slots[COUNTS_KEPT];
};

/* Folds one more part into a key. */
uint64_t counts_key(uint64_t key, uint64_t part);

/* All zeros if it is not there. */
struct count counts_get(const struct counts *counts, uint64_t key);

/* Returns what it was before. */
struct count counts_add(struct counts *counts, uint64_t key, double attempts, double failures);

/* Who and when, as far as that matters here. */
struct circumstances {
    enum symptom symptom;
    int64_t uid;
    uint64_t name_hash;
    int64_t start_ms;
    int64_t end_ms;
};

struct usual {
    double chance;         /* of such a failure */
    double passing_chance; /* of one that the same job would then not repeat */
};

/* nodes has a key for each node that the attempt counts for. */
void usual_add(struct counts *counts, const struct circumstances *attempt, const uint64_t *nodes,
               size_t count);

/* False, and nothing is changed, if the counts of that time have been pushed out. */
bool usual_for(const struct counts *counts, const struct circumstances *failure, uint64_t node,
               struct usual *usual);
