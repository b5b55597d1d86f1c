#include "rules/sizing/estimate.h"

#include "common/cleanup.h"
#include "common/units.h"

#include <string.h>

#define LASTING_MARGIN 0.01
#define FIRST_MARGIN 0.2
#define SPREAD_WEIGHT 2
#define TOLERATED_MISSES 0.02
#define HOUR 60
#define DAY (24 * HOUR)

static struct estimate estimate_from(const double *sorted, size_t count, size_t misses)
{
    double runs = (double)count;
    double surprises = (double)misses - TOLERATED_MISSES * runs;
    /* The largest may be rare outliers, but fewer are if the estimate keeps being too low. */
    double top = sorted[count - 1 - count / 100 * (surprises > 0 ? 1 : 2)];
    double median = sorted[(count - 1) / 2];
    double margin =
        top * LASTING_MARGIN + (top * FIRST_MARGIN + (top - median) * SPREAD_WEIGHT) / runs;
    margin *= surprises > 0 ? 1 + surprises : 1;
    return (struct estimate){top + margin, margin};
}

struct estimate estimate_next(const double *amounts, size_t count)
{
    double sorted[ESTIMATE_WINDOW];
    size_t first = count > ESTIMATE_WINDOW ? count - ESTIMATE_WINDOW : 0;
    size_t misses = 0;
    struct estimate estimate = {0};
    for (size_t seen = 0; first + seen < count; seen++) {
        double amount = amounts[first + seen];
        misses += seen > 0 && amount > estimate.amount;
        size_t place = seen;
        while (place > 0 && sorted[place - 1] > amount)
            place--;
        memmove(sorted + place + 1, sorted + place, (seen - place) * sizeof amount);
        sorted[place] = amount;
        estimate = estimate_from(sorted, seen + 1, misses);
    }
    return estimate;
}

int64_t round_size_mb(int64_t least_mb, int64_t most_mb)
{
    static const int64_t steps_mb[] = {10 * KIB, KIB, 500, 100, 50};
    least_mb = max64(least_mb, SMALLEST_SIZE_MB);
    for (size_t i = 0; i < ARRAY_LENGTH(steps_mb); i++)
        if (divide_up(least_mb, steps_mb[i]) * steps_mb[i] <= most_mb)
            return divide_up(least_mb, steps_mb[i]) * steps_mb[i];
    return divide_up(least_mb, 10) * 10;
}

int64_t round_limit_s(int64_t least_s)
{
    static const int minutes[] = {SHORTEST_LIMIT_S / 60,
                                  15,
                                  20,
                                  30,
                                  45,
                                  HOUR,
                                  90,
                                  2 * HOUR,
                                  3 * HOUR,
                                  4 * HOUR,
                                  5 * HOUR,
                                  6 * HOUR,
                                  8 * HOUR,
                                  10 * HOUR,
                                  12 * HOUR,
                                  16 * HOUR,
                                  20 * HOUR,
                                  DAY,
                                  30 * HOUR,
                                  36 * HOUR,
                                  2 * DAY,
                                  60 * HOUR};
    for (size_t i = 0; i < ARRAY_LENGTH(minutes); i++)
        if ((int64_t)minutes[i] * 60 >= least_s)
            return (int64_t)minutes[i] * 60;
    return divide_up(least_s, DAY_MS / SECOND_MS) * (DAY_MS / SECOND_MS);
}
