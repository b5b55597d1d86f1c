#include "rules/sizing/estimate.h"
#include "rules/sizing/suggestion.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

TEST(an_estimate_covers_all_but_a_hundredth_of_its_runs_and_scales_with_them)
{
    for (int run = 0; run < 300; run++) {
        double amounts[300];
        double doubled[300];
        size_t count = random_between(1, 300);
        for (size_t i = 0; i < count; i++) {
            amounts[i] = (double)random_between(1, random_between(1, 100000));
            doubled[i] = 2 * amounts[i];
        }
        double estimate = estimate_next(amounts, count);
        size_t above = 0;
        for (size_t i = count > ESTIMATE_WINDOW ? count - ESTIMATE_WINDOW : 0; i < count; i++)
            above += amounts[i] >= estimate;
        ck_assert(above <= count / 100 && estimate_next(doubled, count) == 2 * estimate);
    }
}

TEST(steady_runs_get_a_small_margin_and_drifting_ones_rarely_fail)
{
    double amounts[400];
    int failures = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(amounts); i++)
        amounts[i] = 1000;
    ck_assert(estimate_next(amounts, 1) > 1200 && estimate_next(amounts, 100) < 1015);
    for (size_t i = 1; i < ARRAY_LENGTH(amounts); i++) {
        amounts[i] = (double)(1000 + 3 * i + random_between(0, 200));
        failures += amounts[i] > estimate_next(amounts, i);
    }
    ck_assert_int_le(failures, 12);
}

#define OK(mem, peak_kb)                                                                           \
    "'slurm_state':'RUNNING', 'exit_code':0, 'time_limit_s':3600, 'elapsed_s':600, 'mem_mb':" #mem \
    ", 'peak_kb':" #peak_kb
#define OOM(mem)                                                                            \
    "'oom_kills':1, 'oom_at_limit':1, 'time_limit_s':3600, 'elapsed_s':5, 'peak_kb':1024, " \
    "'mem_mb':" #mem
#define TIMEOUT \
    "'slurm_state':'TIMEOUT', 'time_limit_s':3600, 'elapsed_s':3610, 'peak_kb':1024, 'mem_mb':500"

static const struct {
    const char *reports[3];
    const char *options;
} histories[] = {
    {{OK(8000, 921600)}, "--mem=1248M --time=16:00"},
    {{OK(1100, 921600)}, "--mem=1100M --time=16:00"},
    {{OK(8000, 921600) ", 'mem_per_cpu_mb':2000"}, "--mem-per-cpu=312M --time=16:00"},
    {{OK(8000, 921600) ", 'guard_mode':'cgroup', 'guard_mb':4000"}, "--mem=2240M --time=16:00"},
    {{OOM(500)}, "--mem=1000M --time=1:00:00"},
    {{TIMEOUT}, "--mem=500M --time=2:00:00"},
    {{OK(8000, 10240), OOM(500)}, "--mem=1000M --time=16:00"},
    {{OOM(500), OK(700, 10240)}, "--mem=700M --time=16:00"},
    {{OOM(900), OK(8000, 921600)}, "--mem=1248M --time=16:00"},
    {{"'exit_code':1, 'mem_mb':500, 'peak_kb':1024"}, ""},
};

TABLE_TEST(a_suggestion_measures_what_finished_and_exceeds_what_ran_out, ARRAY_LENGTH(histories))
{
    struct run runs[3];
    size_t count = 0;
    for (const char *const *text = histories[_i].reports; *text; text++) {
        struct report report = report_with(*text);
        struct verdict verdict;
        diagnose(EVIDENCE_OF(&report), &verdict);
        count += run_from_attempt(EVIDENCE_OF(&report), &verdict, &runs[count]);
    }
    struct suggestion suggestion = suggest(runs, count);
    struct ask ask = suggestion_ask(&suggestion);
    ck_assert_str_eq(ask_format(&ask).text, histories[_i].options);
}
