/* How much the next run is likely to need at most, from what earlier ones did. Pure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Older runs say little that these do not. */
#define ESTIMATE_WINDOW 200

struct estimate {
    double amount;
    double margin; /* the part of the amount that is only caution */
};

/*
 * amounts are oldest first, in any unit, and there is at least one. It is the largest, without the
 * top 2% as outliers, plus a margin that shrinks as runs add up. If that rule would have been too
 * low for over 2% of these same runs, the job is probably growing, and each such miss adds the
 * margin again.
 */
struct estimate estimate_next(const double *amounts, size_t count);

/* Less than these is broken by a cold cache or a slow start, and saves next to nothing. */
#define SMALLEST_SIZE_MB 100
#define SHORTEST_LIMIT_S 600

/* The roundest size from the one to the other; or just above them, if none is round at all. */
int64_t round_size_mb(int64_t least_mb, int64_t most_mb);

/* Up to 10 minutes, a quarter of an hour, and so on to whole days. */
int64_t round_limit_s(int64_t least_s);
