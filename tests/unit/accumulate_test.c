#include "agent/step/accumulate.h"
#include "agent/step/stall.h"
#include "tests/unit/unit.h"

static struct usage holding(int64_t need_kb)
{
    return (struct usage){.need_kb = need_kb, .cgroup_peak_kb = UNSET, .cgroup_cache_kb = UNSET};
}

static void add(struct accumulated *accumulated, struct usage usage, struct report *report)
{
    accumulate_usage(accumulated, &usage, report);
}

TEST(steps_add_up_only_while_they_overlap)
{
    struct report report = report_with("");
    struct accumulated steps[3] = {0};
    add(&steps[0], holding(100), &report);
    add(&steps[1], holding(50), &report);
    accumulate_close(&steps[0], &report);
    add(&steps[2], holding(70), &report);
    ck_assert_int_eq(report.usage.peak_kb, 150);
    ck_assert_int_eq(report.usage.memory_kb, 120);
}

TEST(a_spike_between_readings_counts)
{
    struct report report = report_with("");
    struct accumulated accumulated = {0};
    add(&accumulated, (struct usage){.need_kb = 10, .cgroup_cache_kb = 20, .cgroup_peak_kb = 30},
        &report);
    add(&accumulated, (struct usage){.need_kb = 10, .cgroup_cache_kb = 20, .cgroup_peak_kb = 520},
        &report);
    ck_assert_int_eq(report.usage.peak_kb, 500);
}

TEST(cache_does_not_count_even_if_it_comes_and_goes_between_readings)
{
    struct report report = report_with("");
    struct accumulated accumulated = {0};
    add(&accumulated, (struct usage){.need_kb = 10, .cgroup_cache_kb = 300, .cgroup_peak_kb = 310},
        &report);
    add(&accumulated,
        (struct usage){.need_kb = 10, .cgroup_peak_kb = 900, .written_bytes = 600 * KIB}, &report);
    ck_assert_int_eq(report.usage.peak_kb, 10);
}

TEST(a_timeline_loses_nothing_as_it_grows)
{
    struct report report = report_with("");
    struct timeline *timeline = &report.usage.timeline;
    int64_t now_ms = 5000;
    int64_t cpu_ms = 0;
    int64_t most_kb = 0;
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        int64_t amounts[SERIES_COUNT] = {random_between(0, 1000000), random_between(0, 9000)};
        int64_t from_ms = max64(5000, now_ms - random_between(0, 3000));
        now_ms += random_between(0, 10000);
        timeline_add(timeline, from_ms, now_ms, amounts);
        cpu_ms += amounts[SERIES_CPU_MS];
        most_kb = max64(most_kb, amounts[SERIES_MEMORY_KB]);
    }
    int64_t drawn_kb = 0;
    for (int i = 0; i < timeline_slot_count(timeline); i++) {
        cpu_ms -= timeline->slots[SERIES_CPU_MS][i];
        drawn_kb = max64(drawn_kb, timeline->slots[SERIES_MEMORY_KB][i]);
    }
    ck_assert_int_eq(cpu_ms, 0);
    ck_assert_int_eq(drawn_kb, most_kb);
    ck_assert_int_gt(timeline_slot_count(timeline), TIMELINE_SLOTS / 2);
}

/* The second at which a limit of a minute is reached, or 0. */
static int64_t stall_second(struct usage each_second, int64_t paused_until_s)
{
    struct idle_period idle = report_with("").usage.quiet;
    struct usage last = {0};
    for (int64_t second = 1; second < 1000; second++) {
        struct usage now = {.time_ms = second * 1000,
                            .is_paused = second < paused_until_s,
                            .cpu_ms = second * each_second.cpu_ms,
                            .read_bytes = second * each_second.read_bytes,
                            .written_bytes = second * each_second.written_bytes};
        if (stall_update(&idle, MINUTE_MS, &last, &now))
            return second;
        last = now;
    }
    return 0;
}

TEST(only_a_whole_limit_of_unpaused_heartbeat_is_a_stall)
{
    struct usage heartbeat = {.cpu_ms = 20, .read_bytes = 12000, .written_bytes = 200};
    ck_assert_int_eq(stall_second(heartbeat, 0), 61);
    ck_assert_int_eq(stall_second(heartbeat, 500), 560);
    ck_assert_int_eq(stall_second((struct usage){.cpu_ms = 50}, 0), 0);
    ck_assert_int_eq(stall_second((struct usage){.read_bytes = 50000}, 0), 0);
    ck_assert_int_eq(stall_second((struct usage){.written_bytes = 10000}, 0), 0);
}
