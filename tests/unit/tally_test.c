#include "plugin/tally.h"
#include "tests/unit/unit.h"

static struct usage holding(int64_t need_kb)
{
    return (struct usage){.need_kb = need_kb, .cgroup_peak_kb = UNSET, .cgroup_cache_kb = UNSET};
}

static void add(struct tally *tally, struct usage usage, struct report *report)
{
    tally_usage(tally, &usage, report);
}

TEST(steps_add_up_only_while_they_overlap)
{
    struct report report = report_with("");
    struct tally steps[3] = {0};
    add(&steps[0], holding(100), &report);
    add(&steps[1], holding(50), &report);
    tally_close(&steps[0], &report);
    add(&steps[2], holding(70), &report);
    ck_assert_int_eq(report.peak_kb, 150);
    ck_assert_int_eq(report.memory_kb, 120);
}

TEST(a_spike_between_readings_counts)
{
    struct report report = report_with("");
    struct tally tally = {0};
    add(&tally, (struct usage){.need_kb = 10, .cgroup_cache_kb = 20, .cgroup_peak_kb = 30},
        &report);
    add(&tally, (struct usage){.need_kb = 10, .cgroup_cache_kb = 20, .cgroup_peak_kb = 520},
        &report);
    ck_assert_int_eq(report.peak_kb, 500);
}

TEST(cache_does_not_count_even_if_it_comes_and_goes_between_readings)
{
    struct report report = report_with("");
    struct tally tally = {0};
    add(&tally, (struct usage){.need_kb = 10, .cgroup_cache_kb = 300, .cgroup_peak_kb = 310},
        &report);
    add(&tally, (struct usage){.need_kb = 10, .cgroup_peak_kb = 900, .io_bytes = 600 * KIB},
        &report);
    ck_assert_int_eq(report.peak_kb, 10);
}
