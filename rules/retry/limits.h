/* What a cluster can give one job, in the place where its next attempt would run. Pure. */
#pragma once

#include "common/resources.h"

#define NODE_KINDS_MAX 128

/* An amount of 0 is no ceiling. */
struct ceiling {
    int64_t amount;
    char source[96]; /* "the limit of QOS short" */
};

struct node_kind {
    int64_t mem_mb;
    int64_t cpus;
    int64_t count;
    int64_t others_up; /* those that are in service, and are not the one that the job ran on */
};

/* All zeros is "nothing is known". */
struct limits {
    struct ceiling ceilings[RESOURCE_COUNT]; /* memory and CPUs are for each node */
    struct ceiling mem_per_cpu;
    bool knows_nodes;
    struct node_kind kinds[NODE_KINDS_MAX];
    size_t kind_count;
    int64_t own_node_mb;
    int64_t own_node_cpus;  /* 0 unless it could go there again */
    int64_t default_time_s; /* of a job that gives none */
};

void ceiling_lower(struct ceiling *ceiling, int64_t amount, const char *format, ...) PRINTF_LIKE(3);

void limits_add_node(struct limits *limits, int64_t mem_mb, int64_t cpus, bool is_other_and_up);

/* How many nodes have at least this much. */
int64_t limits_count_nodes(const struct limits *limits, int64_t mem_mb, int64_t cpus,
                           bool others_up_only);
