/* A seeded, simulated month of a cluster's jobs. docs/performance.md describes it. */
#pragma once

#include "rules/nodes/sighting.h"

#define MONTH_NODES 1000
#define MONTH_USERS 200
#define MONTH_WIDEST_JOB 8

enum health {
    HEALTHY,
    FAILS_ALL,
    FLAKY
};

struct ending {
    struct sighting sighting;
    int nodes[MONTH_WIDEST_JOB];
    int node_count;
    int culprit; /* the bad node that failed it, or -1 */
};

struct month {
    enum health health[MONTH_NODES];
    int64_t bad_from_ms[MONTH_NODES];
    /* Is told of each attempt, in the order of their ends. */
    void (*on_end)(const struct ending *ending);
};

/* Sets the first two members before the first attempt ends. */
void month_run(struct month *month, unsigned short seed);
