#include "rules/sizing/ladder.h"

#include "common/units.h"
#include "rules/sizing/estimate.h"

#include <stdlib.h>

#define FEWEST_RUNS 10
/* Each retry also waits in the queue again, which costs more than memory shows. */
#define MOST_RETRIED_PERCENT 25
#define MOST_WASTE_PERCENT 70
#define CANDIDATES_MAX 64

static int compare_needs(const void *left, const void *right)
{
    int64_t a = ((const struct need *)left)->size_mb;
    int64_t b = ((const struct need *)right)->size_mb;
    return (a > b) - (a < b);
}

/* An attempt that fails is taken to fail at its very end. Past the sizes, each retry doubles. */
static double waste(const struct need *needs, size_t count, const int64_t *sizes_mb, size_t sizes)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t held_mb = 0;
        int64_t size_mb = 0;
        for (size_t rung = 0; size_mb < needs[i].size_mb; rung++) {
            size_mb = rung < sizes ? sizes_mb[rung] : 2 * size_mb;
            held_mb += size_mb;
        }
        sum += (double)(held_mb - needs[i].size_mb) * (double)max64(1, needs[i].seconds);
    }
    return sum;
}

/* Round sizes, a little above the needs of the larger runs. */
static size_t list_candidates(const struct need *sorted, size_t count, int64_t top_mb,
                              int64_t *sizes_mb)
{
    size_t sizes = 0;
    for (size_t i = count - 1 - count * MOST_RETRIED_PERCENT / 100; i < count; i++) {
        int64_t need_mb = sorted[i].size_mb;
        int64_t size_mb = round_size_mb(need_mb + need_mb / 20, need_mb + need_mb / 3);
        if (size_mb < top_mb && sizes < CANDIDATES_MAX &&
            (sizes == 0 || size_mb > sizes_mb[sizes - 1]))
            sizes_mb[sizes++] = size_mb;
    }
    return sizes;
}

struct ladder ladder_choose(struct need *needs, size_t count, int64_t top_mb)
{
    struct ladder best = {UNSET, {UNSET, UNSET, UNSET}};
    int64_t sizes_mb[CANDIDATES_MAX];
    if (count < FEWEST_RUNS || top_mb <= 0)
        return best;
    qsort(needs, count, sizeof *needs, compare_needs);
    size_t sizes = list_candidates(needs, count, top_mb, sizes_mb);
    double least = waste(needs, count, &top_mb, 1) * MOST_WASTE_PERCENT / 100;
    /* The last rung is for a run that is larger than any so far. */
    int64_t spare_mb = min64(2 * top_mb, MAX_SIZE_MB);
    for (size_t start = 0; start < sizes; start++) {
        for (size_t middle = start; middle < sizes; middle++) {
            bool has_middle = middle > start;
            int64_t tried[] = {sizes_mb[start], has_middle ? sizes_mb[middle] : top_mb,
                               has_middle ? top_mb : spare_mb};
            double wasted = waste(needs, count, tried, 3);
            if (wasted >= least || (has_middle && 2 * tried[1] < 3 * tried[0]))
                continue;
            least = wasted;
            best = (struct ladder){tried[0], {tried[1], tried[2], has_middle ? spare_mb : UNSET}};
        }
    }
    return best;
}
