#include "cli/filters.h"
#include "tests/unit/unit.h"

#include <time.h>

static struct error error;

struct reading {
    const char *text;
    int64_t value;
};

static const struct reading sizes[] = {
    {"512", 512}, {"4G", 4096},    {"4gb", 4096}, {" 4 GiB\r", 4096}, {"1.5G", 1536},
    {".5g", 512}, {"1T", 1048576}, {"1500K", 2},  {"1.1G", 1127},
};

TEST(sizes_read_as_in_mem)
{
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        int64_t size_mb;
        ck_assert_msg(parse_size_mb(sizes[i].text, &size_mb, &error), "%s", error.text);
        ck_assert_int_eq(size_mb, sizes[i].value);
    }
}

static const struct reading durations[] = {
    {"500ms", 500},           {"10S", 10000},    {"2m", 120000},       {"1h30m", 5400000},
    {"1 h 30 min", 5400000},  {"1.5h", 5400000}, {"5", 300000},        {"2:30", 150000},
    {"1:00:05", 3605000},     {"1-2", 93600000}, {"1-2:03", 93780000}, {"1-00:00:01", 86401000},
    {"90 days", 90 * DAY_MS},
};

TEST(durations_take_units_and_slurms_forms)
{
    for (size_t i = 0; i < ARRAY_LENGTH(durations); i++) {
        int64_t duration_ms;
        ck_assert_msg(parse_duration_ms(durations[i].text, MINUTE_MS, &duration_ms, &error), "%s",
                      error.text);
        ck_assert_int_eq(duration_ms, durations[i].value);
    }
}

TEST(nonsense_is_neither_a_size_nor_a_duration)
{
    static const char *const nonsense[] = {
        "",      " ",   "G",   "-1",      "+1",   "1e3",   "0x10",
        "nan",   "inf", "1,5", "1.",      "1..2", "4GG",   "1h30",
        "30m1h", "1:",  ":1",  "1:2:3:4", "1-",   "1-2-3", "99999999999999999999999999",
    };
    int64_t value;
    for (size_t i = 0; i < ARRAY_LENGTH(nonsense); i++) {
        ck_assert_msg(!parse_size_mb(nonsense[i], &value, &error), "%s", nonsense[i]);
        ck_assert_msg(!parse_duration_ms(nonsense[i], 1000, &value, &error), "%s", nonsense[i]);
        assert_contains(error.text, nonsense[i][0] == ' ' ? "''" : nonsense[i]);
    }
}

TEST(what_is_printed_for_pasting_reads_back_exactly)
{
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        int64_t value = random_between(0, 4000) * random_between(1, 1024);
        int64_t back;
        ck_assert(parse_size_mb(format_size_option(value).text, &back, &error));
        ck_assert_int_eq(back, value);
        ck_assert(parse_duration_ms(format_clock(value).text, MINUTE_MS, &back, &error));
        ck_assert_int_eq(back, value * 1000);
    }
}

TEST(figures_read_well)
{
    ck_assert_str_eq(format_size(3686).text, "3.6G");
    ck_assert_str_eq(format_size(4096).text, "4G");
    ck_assert_str_eq(format_size(UNSET).text, "-");
    ck_assert_str_eq(format_duration(250).text, "250ms");
    ck_assert_str_eq(format_duration(90500).text, "1m30s");
    ck_assert_str_eq(format_clock(6300).text, "1:45:00");
}

TEST(since_takes_ages_days_and_dates)
{
    static const int64_t now_ms = INT64_C(1772460000000); /* 2026-03-02T14:00:00Z */
    const struct reading times[] = {
        {"2h", now_ms - 2 * HOUR_MS},           {"Today", now_ms - 15 * HOUR_MS},
        {"yesterday", now_ms - 39 * HOUR_MS},   {"2026-03-02", now_ms - 15 * HOUR_MS},
        {"2026-03-02 14:00", now_ms - HOUR_MS}, {"2026-03-02T14:00:00Z", now_ms},
    };
    setenv("TZ", "CET-1", 1);
    tzset();
    int64_t since_ms;
    for (size_t i = 0; i < ARRAY_LENGTH(times); i++) {
        ck_assert(since_parse(times[i].text, now_ms, &since_ms, &error));
        ck_assert_int_eq(since_ms, times[i].value);
    }
    ck_assert(!since_parse("2026-02-31", now_ms, &since_ms, &error));
    ck_assert(!since_parse("01/02/2026", now_ms, &since_ms, &error));
}
