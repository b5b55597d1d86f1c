#include "rules/efficiency.h"

#include "common/text.h"

static int64_t if_positive(int64_t amount)
{
    return amount > 0 ? amount : UNSET;
}

struct efficiency efficiency_of(const struct report *report)
{
    const struct timeline *timeline = &report->usage.timeline;
    int slots = timeline_slot_count(timeline);
    double busy = slots > 0 ? timeline_rate(timeline, SERIES_CPU_MS, 0, slots - 1) : 0;
    return (struct efficiency){
        .asked = {[RESOURCE_MEM] = if_positive(report->request.mem_mb),
                  [RESOURCE_TIME] = if_positive(report->request.time_limit_s),
                  [RESOURCE_CPUS] = if_positive(100 * min64(report->request.cpus, CPUS_MAX))},
        .used = {[RESOURCE_MEM] = if_positive(divide_up(report->usage.peak_kb, KIB)),
                 [RESOURCE_TIME] = report->outcome.elapsed_s,
                 [RESOURCE_CPUS] =
                     slots > 0 ? (int64_t)(100 * (busy < CPUS_MAX ? busy : CPUS_MAX)) : UNSET},
    };
}

int64_t efficiency_percent(const struct efficiency *efficiency, enum resource resource)
{
    int64_t asked = efficiency->asked[resource];
    int64_t used = efficiency->used[resource];
    return asked <= 0 || used < 0 ? UNSET : (100 * used + asked / 2) / asked;
}

struct label efficiency_format(enum resource resource, int64_t amount)
{
    struct label label = {""};
    if (resource != RESOURCE_CPUS || amount == UNSET)
        return resource == RESOURCE_TIME ? format_clock(amount) : format_size(amount);
    TEXT_APPEND(label.text, "%.*f", amount % 100 == 0 ? 0 : 1, (double)amount / 100);
    return label;
}
