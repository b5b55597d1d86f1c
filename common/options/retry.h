/* The grammar of --retry-REASON=: what to change before the next attempt. Pure. */
#pragma once

#include "common/resources.h"

#define RETRIES_DEFAULT 3
#define RETRIES_MAX 1000
#define RUNGS_MAX 16
#define PLACE_NAME_SIZE 128

enum growth_kind {
    GROW_NOT,
    GROW_TIMES,
    GROW_BY,
    GROW_LADDER,
    GROW_NEXT_NODE
};

struct growth {
    enum growth_kind kind;
    double factor;
    int64_t amounts[RUNGS_MAX]; /* the step, or the rungs; 0 ends them */
};

/* All zeros is "the reason's default". */
struct change {
    bool never;
    bool same;
    bool resumes; /* the same, at once, and it uses no retry */
    bool other_node;
    bool other_kind; /* of node */
    bool watches;    /* the guard becomes watch */
    bool keeps_files;
    bool siblings; /* the array's waiting tasks get the same, once several have needed it */
    struct growth growth[RESOURCE_COUNT];
    int64_t max[RESOURCE_COUNT]; /* 0 if there is none */
    bool has_delay;
    int64_t delay_ms;
    char constraint[PLACE_NAME_SIZE];
    char partition[PLACE_NAME_SIZE];
    char qos[PLACE_NAME_SIZE];
    char gres[PLACE_NAME_SIZE]; /* NAME[:TYPE][:COUNT] */
};

/* Does it raise any resource? */
bool change_grows(const struct change *change);

bool change_parse(const char *text, struct change *change, struct error *error);
