/*
 * Follows the counts and percentages by which a program shows how far it has got, such as
 * "Epoch 83/100" or a progress bar. Pure. Times are since the attempt's start.
 */
#pragma once

#include "common/records/usage.h"

#define COUNTERS_MAX 32
#define COUNTER_LINE_SIZE 512

struct counter {
    uint64_t key; /* 0 if the entry is free */
    double first_done, done;
    int64_t first_ms, changed_ms;
    int64_t longest_gap_ms; /* between two looks that found it further on */
    bool has_risen;
    bool has_fallen; /* so it counts an inner loop, or is no count of work at all */
    char line[COUNTER_LINE_SIZE];
};

/* All zeros is none. */
struct counters {
    struct counter entries[COUNTERS_MAX];
};

/* Takes in the lines that were written since the last look. */
void counters_read(struct counters *counters, const char *text, int64_t now_ms);

struct estimate {
    const char *line; /* "" if nothing shows how far it has got */
    int64_t needed_s; /* from its start to its end, or UNSET */
    bool is_stuck;    /* it stopped in mid-count, and has written nothing since */
};

/* Goes by the count that has the longest to run. written_ms is when it last wrote anything. */
struct estimate counters_estimate(const struct counters *counters, int64_t written_ms,
                                  int64_t now_ms);
