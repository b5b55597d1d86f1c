/*
 * A job's use of its node over its whole life, in a fixed number of slots. When they are full,
 * neighbours are merged and each slot covers twice as long. Pure.
 */
#pragma once

#include "common/units.h"

#define TIMELINE_SLOTS 32

enum series {
    SERIES_MEMORY_KB, /* the most in the slot; the others are sums over it */
    SERIES_CPU_MS,
    SERIES_RUNNABLE_MS, /* of threads on a CPU or waiting for one */
    SERIES_BLOCKED_MS,  /* of threads waiting for a disk or a file server */
    SERIES_IO_KB,
    SERIES_MEMORY_STALL_MS, /* in which some thread waited for memory */
    SERIES_MAJOR_FAULTS,
    SERIES_COUNT
};

/* Empty if every member is UNSET. */
struct timeline {
    int64_t origin_ms; /* on the node's steady clock */
    int64_t length_ms;
    int64_t slot_ms;
    int64_t slots[SERIES_COUNT][TIMELINE_SLOTS];
};

/* Spreads what was used between two steady times over their slots. */
void timeline_add(struct timeline *timeline, int64_t from_ms, int64_t to_ms,
                  const int64_t amounts[SERIES_COUNT]);

/* Leaves out the time since the last addition. */
void timeline_skip_to(struct timeline *timeline, int64_t now_ms);

int timeline_slot_count(const struct timeline *timeline);

/* A sum's amount for each millisecond, from a slot to another, both included. 0 if they are empty.
 */
double timeline_rate(const struct timeline *timeline, enum series series, int first, int last);
