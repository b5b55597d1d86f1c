#include "rules/sizing/estimate.h"
#include "rules/sizing/suggestion.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

TEST(an_estimate_covers_all_but_a_fiftieth_of_its_runs_and_scales_with_them)
{
    for (int run = 0; run < 300; run++) {
        double amounts[300];
        double doubled[300];
        size_t count = random_between(1, 300);
        for (size_t i = 0; i < count; i++) {
            amounts[i] = (double)random_between(1, random_between(1, 100000));
            doubled[i] = 2 * amounts[i];
        }
        double estimate = estimate_next(amounts, count).amount;
        size_t above = 0;
        for (size_t i = count > ESTIMATE_WINDOW ? count - ESTIMATE_WINDOW : 0; i < count; i++)
            above += amounts[i] >= estimate;
        ck_assert(above <= count / 50 && estimate_next(doubled, count).amount == 2 * estimate);
    }
}

TEST(steady_runs_get_a_small_margin_and_drifting_ones_rarely_fail)
{
    double amounts[400];
    int failures = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(amounts); i++)
        amounts[i] = 1000;
    ck_assert(estimate_next(amounts, 1).amount > 1200 && estimate_next(amounts, 100).amount < 1015);
    for (size_t i = 1; i < ARRAY_LENGTH(amounts); i++) {
        amounts[i] = (double)(1000 + 3 * i + random_between(0, 200));
        failures += amounts[i] > estimate_next(amounts, i).amount;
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
    {{OK(8000, 921600)}, "--mem=1300M --time=20:00"},
    {{OK(1100, 921600)}, "--mem=1100M --time=20:00"},
    {{OK(8000, 921600) ", 'mem_per_cpu_mb':2000"}, "--mem-per-cpu=325M --time=20:00"},
    {{OK(8000, 921600) ", 'guard_mode':'cgroup', 'guard_mb':4000"}, "--mem=2200M --time=20:00"},
    {{OOM(500)}, "--mem=1000M --time=1:00:00"},
    {{TIMEOUT}, "--mem=500M --time=2:00:00"},
    {{OK(8000, 10240), OOM(500)}, "--mem=1000M --time=20:00"},
    {{OOM(500), OK(700, 10240)}, "--mem=700M --time=20:00"},
    {{OOM(900), OK(8000, 921600)}, "--mem=1300M --time=20:00"},
    {{OK(8000, 4096)}, "--mem=100M --time=20:00"},
    {{OK(800, 4096) ", 'refusals':1"}, "--mem=800M --time=20:00"},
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

TEST(rounding_never_lowers_an_amount_and_adds_little)
{
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        int64_t least = random_between(1, random_between(1, 3000000));
        int64_t most = least + random_between(0, least / 4);
        int64_t size_mb = round_size_mb(least, most);
        ck_assert(size_mb >= least && size_mb <= max64(SMALLEST_SIZE_MB, max64(most, least + 9)));
        ck_assert(round_limit_s(least) >= least &&
                  round_limit_s(least) <= max64(SHORTEST_LIMIT_S, least * 3 / 2));
    }
}

/* What the runs would have held, with each failed attempt. */
static int64_t held_mb(const struct need *needs, size_t count, const struct ladder *ladder)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t size_mb = ladder->start_mb;
        for (size_t rung = 0; size_mb < needs[i].size_mb; size_mb = ladder->rungs_mb[rung++]) {
            ck_assert(rung < LADDER_RUNGS && ladder->rungs_mb[rung] > size_mb);
            sum += size_mb;
        }
        sum += size_mb;
    }
    return sum;
}

TEST(a_ladder_is_offered_only_where_it_holds_every_run_and_wastes_less)
{
    int offers = 0;
    for (int run = 0; run < 500; run++) {
        struct need needs[100];
        size_t count = random_between(1, 100);
        int64_t factor = random_between(1, 30);
        int64_t top_mb = 0;
        for (size_t i = 0; i < count; i++) {
            needs[i] =
                (struct need){random_between(200, 240) * (random_between(0, 9) ? 1 : factor), 60};
            top_mb = max64(top_mb, needs[i].size_mb);
        }
        struct ladder ladder = ladder_choose(needs, count, top_mb);
        ck_assert(ladder.start_mb == UNSET ||
                  (factor > 1 && held_mb(needs, count, &ladder) < top_mb * (int64_t)count));
        offers += ladder.start_mb != UNSET;
    }
    ck_assert_int_gt(offers, 300);
}
