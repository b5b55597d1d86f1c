#include "common/records/timeline.h"

#define FIRST_SLOT_MS 500

static void combine(int64_t *slot, enum series series, int64_t amount)
{
    *slot = series == SERIES_MEMORY_KB ? max64(max64(0, *slot), amount)
                                       : max64(0, *slot) + max64(0, amount);
}

static void halve(struct timeline *timeline)
{
    for (enum series series = 0; series < SERIES_COUNT; series++) {
        int64_t *slots = timeline->slots[series];
        for (int i = 0; i < TIMELINE_SLOTS; i++) {
            int64_t amount = slots[i];
            slots[i] = UNSET;
            if (amount != UNSET)
                combine(&slots[i / 2], series, amount);
        }
    }
    timeline->slot_ms *= 2;
}

void timeline_add(struct timeline *timeline, int64_t from_ms, int64_t to_ms,
                  const int64_t amounts[SERIES_COUNT])
{
    if (timeline->slot_ms <= 0) {
        timeline->origin_ms = from_ms;
        timeline->slot_ms = FIRST_SLOT_MS;
    }
    from_ms = max64(0, from_ms - timeline->origin_ms);
    to_ms = max64(from_ms + 1, to_ms - timeline->origin_ms);
    timeline->length_ms = max64(timeline->length_ms, to_ms);
    while (timeline->length_ms > timeline->slot_ms * TIMELINE_SLOTS)
        halve(timeline);

    for (enum series series = 0; series < SERIES_COUNT; series++) {
        int64_t given = 0;
        for (int i = 0; i < timeline_slot_count(timeline); i++) {
            int64_t start_ms = i * timeline->slot_ms;
            int64_t end_ms = min64(to_ms, start_ms + timeline->slot_ms);
            int64_t amount = 0;
            if (end_ms > max64(start_ms, from_ms)) {
                double share = (double)(end_ms - from_ms) / (double)(to_ms - from_ms);
                amount = series == SERIES_MEMORY_KB
                             ? amounts[series]
                             : (int64_t)((double)amounts[series] * share) - given;
                given += amount;
            }
            combine(&timeline->slots[series][i], series, amount);
        }
    }
}

void timeline_skip_to(struct timeline *timeline, int64_t now_ms)
{
    if (timeline->slot_ms > 0)
        timeline->origin_ms = max64(timeline->origin_ms, now_ms - timeline->length_ms);
}

int timeline_slot_count(const struct timeline *timeline)
{
    if (timeline->slot_ms <= 0 || timeline->length_ms <= 0)
        return 0;
    return (int)min64(TIMELINE_SLOTS, divide_up(timeline->length_ms, timeline->slot_ms));
}

double timeline_rate(const struct timeline *timeline, enum series series, int first, int last)
{
    double sum = 0;
    for (int i = first; i <= last; i++)
        sum += (double)max64(0, timeline->slots[series][i]);
    int64_t span_ms =
        min64(timeline->length_ms, (last + 1) * timeline->slot_ms) - first * timeline->slot_ms;
    return span_ms > 0 ? sum / (double)span_ms : 0;
}
