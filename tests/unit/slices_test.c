#include "common/options/job_path.h"
#include "common/options/retry_on.h"
#include "rules/forecast.h"
#include "rules/retry/count.h"
#include "rules/retry/policy.h"
#include "rules/slices.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

static struct error error;

#define WARNS "'time_limit_s':3600, 'warning_signal':10, 'warning_s':120, 'warns_script':1, "
#define ENDED "'slurm_state':'RUNNING', "
#define SAVES "'checkpoint.path':'/c', "
#define CLEANED_UP                                                                          \
    "'checkpoint.first.digest':1, 'checkpoint.first.files':1, 'checkpoint.last.digest':0, " \
    "'checkpoint.last.files':0, "

static const struct {
    const char *job;
    enum reason reason;
    enum hint hint;
} endings[] = {
    {WARNS ENDED "'elapsed_s':3450, 'signal':10", REASON_TIMEOUT, HINT_WARNED},
    {WARNS ENDED "'elapsed_s':3500, 'exit_code':1", REASON_TIMEOUT, HINT_WARNED},
    {WARNS ENDED "'elapsed_s':3400, 'exit_code':1", REASON_ERROR},
    {WARNS ENDED "'elapsed_s':100, 'signal':10", REASON_ERROR},
    {WARNS ENDED "'elapsed_s':3500, 'exit_code':139", REASON_ERROR},
    {WARNS ENDED "'elapsed_s':3500, 'exit_code':1, 'oom_kills':1", REASON_OOM},
    {WARNS ENDED "'elapsed_s':3500, 'exit_code':0", REASON_OK},
    {WARNS ENDED SAVES "'elapsed_s':3500, 'exit_code':0", REASON_TIMEOUT, HINT_WARNED},
    {WARNS ENDED SAVES "'elapsed_s':3460, 'exit_code':0, 'was_warned':0", REASON_OK},
    {WARNS ENDED SAVES "'elapsed_s':3460, 'exit_code':1, 'was_warned':0", REASON_ERROR},
    {WARNS ENDED SAVES "'elapsed_s':3490, 'exit_code':0, 'was_warned':1", REASON_TIMEOUT,
     HINT_WARNED},
    {WARNS ENDED "'elapsed_s':3460, 'exit_code':1, 'output_kind':'error'", REASON_ERROR},
    {WARNS ENDED SAVES CLEANED_UP "'elapsed_s':3500, 'exit_code':0", REASON_OK},
    {WARNS ENDED SAVES "'elapsed_s':3000, 'exit_code':0", REASON_OK},
    {WARNS "'slurm_state':'CANCELLED', 'elapsed_s':3500, 'signal':15", REASON_CANCELLED},
    {WARNS "'slurm_state':'REQUEUED', 'elapsed_s':3500", REASON_PREEMPTED, HINT_SELF_REQUEUED},
    {WARNS "'slurm_state':'REQUEUED', 'elapsed_s':60, 'script_requeues':1", REASON_PREEMPTED},
    {ENDED "'time_limit_s':3600, 'warning_signal':10, 'warning_s':120, 'warns_script':0, "
           "'elapsed_s':3500, 'exit_code':1",
     REASON_ERROR},
};

TABLE_TEST(an_ending_is_the_warnings_only_when_that_was_due, ARRAY_LENGTH(endings))
{
    struct report report = report_with(endings[_i].job);
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    ck_assert_int_eq(verdict.reason, endings[_i].reason);
    ck_assert_int_eq(verdict.hint, endings[_i].hint);
}

/* Runs a job whose attempts end at random, as the agent would, and returns how many there were. */
static int64_t run_to_its_end(int64_t max_resumes, int64_t budget, int progress_percent)
{
    enum restart_cost costs[256];
    struct earlier_slices earlier = {0};
    struct options options = {0};
    char line[80] = "";
    TEXT_APPEND(line, "retry-from=/c retry-error=same retry=%d", (int)budget);
    ck_assert(options_from_line(&options, line, &error));
    struct report report = report_with(SAVES "'slurm_state':'RUNNING'");
    report.checkpoint.site_max_resumes = max_resumes;
    report.checkpoint.last = (struct listing){0, 1};
    for (size_t restarts = 0; restarts < ARRAY_LENGTH(costs); restarts++) {
        struct verdict verdict = {random_between(0, 2) ? REASON_TIMEOUT : REASON_ERROR};
        struct policy policy;
        report.checkpoint.earlier = earlier;
        report.checkpoint.first = report.checkpoint.last;
        report.checkpoint.last.digest += random_between(1, 100) <= progress_percent;
        if (!policy_for(&report, &verdict, &options,
                        retries_used((int64_t)restarts, free_restarts(costs, restarts)), &policy,
                        &error))
            return (int64_t)restarts + 1;
        ck_assert(policy.change.resumes == (verdict.reason == REASON_TIMEOUT));
        ck_assert(!policy.change.resumes ||
                  (policy.change.has_delay && policy.change.delay_ms == 0));
        report.action = (struct action){ACTION_RETRIED, .next.resumes = policy.change.resumes};
        costs[restarts] = restart_cost(&report, verdict.reason, false);
        earlier.resumes += policy.change.resumes;
        earlier.retries += restart_uses_retry(costs[restarts]);
        earlier.idle = max64(0, idle_slices(EVIDENCE_OF(&report)) - !policy.change.resumes);
        earlier.last_digest = report.checkpoint.last.digest;
    }
    return INT64_MAX;
}

TEST(a_job_with_checkpoints_never_loops_and_is_never_cut_short)
{
    for (int i = 0; i < PROPERTY_RUNS / 10; i++) {
        int64_t most = random_between(0, 30);
        int64_t budget = random_between(1, 5);
        ck_assert_int_le(run_to_its_end(most, budget, (int)random_between(0, 100)),
                         2 * most + budget + 1);
        ck_assert_int_le(run_to_its_end(most, budget, 0), budget + IDLE_SLICES_MAX);
        ck_assert_int_gt(run_to_its_end(most, budget, 100), most);
    }
}

TEST(a_path_is_the_same_after_its_trip_to_the_node)
{
    int accepted = 0;
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        char value[12];
        char line[OPTIONS_LINE_SIZE];
        struct options sent = {0};
        struct options received = {0};
        random_text(value, sizeof value, "ab  \\/=%j-");
        ck_assert(options_set(&sent, OPTION_RETRY_KEY, "k", &error));
        if (!options_set(&sent, OPTION_RETRY_FROM, value, &error))
            continue;
        accepted++;
        options_to_line(&sent, line);
        ck_assert_msg(options_from_line(&received, line, &error), "%s", error.text);
        ck_assert_str_eq(received.text[OPTION_RETRY_FROM], text_trim(value));
        ck_assert_str_eq(received.text[OPTION_RETRY_KEY], "k");
    }
    ck_assert_int_gt(accepted, PROPERTY_RUNS / 10);
}

TEST(a_path_takes_slurms_letters)
{
    char path[JOB_PATH_SIZE];
    struct path_values values = {12, 10, 7, "%j", "ann", "/work", "/home/ann"};
    ck_assert(job_path_expand("%u/%x-%A_%3a-%j%%", &values, path, &error));
    ck_assert_str_eq(path, "/work/ann/%j-10_007-12%");
    ck_assert(job_path_expand("~/c", &values, path, &error));
    ck_assert_str_eq(path, "/home/ann/c");
    ck_assert(!job_path_expand("c%", &values, path, &error));
}

TEST(a_signal_rule_also_takes_the_shells_report_of_it)
{
    struct change change;
    ck_assert(retry_on_find("signal=usr1:resume", (struct ending){138, UNSET}, &change));
    ck_assert(retry_on_find("exit=1:same;Disk-Full:delay=1m",
                            (struct ending){1, UNSET, HINT_DISK_FULL}, &change));
    ck_assert(change.has_delay && !change.same);
    ck_assert(!retry_on_find("exit=2-9:same", (struct ending){UNSET, 9}, &change));
}

static int64_t forecast_ms(int64_t base_kb, int64_t kb_per_s, int64_t period_s, int64_t run_s,
                           int64_t limit_kb)
{
    struct report report = report_with("");
    for (int64_t s = 0; s < run_s; s++) {
        const int64_t amounts[SERIES_COUNT] = {[SERIES_MEMORY_KB] =
                                                   base_kb + kb_per_s * (s % max64(1, period_s))};
        timeline_add(&report.usage.timeline, s * SECOND_MS, (s + 1) * SECOND_MS, amounts);
    }
    return forecast_full_in_ms(&report.usage.timeline, limit_kb);
}

TEST(a_leak_is_foreseen_and_steady_use_is_not)
{
    for (int i = 0; i < PROPERTY_RUNS / 50; i++) {
        int64_t base_kb = random_between(0, MIB);
        int64_t rate = random_between(KIB, 10 * KIB);
        int64_t run_s = random_between(60, 600);
        int64_t left_s = random_between(100, 10000);
        int64_t limit_kb = base_kb + rate * (run_s + left_s);
        ck_assert_int_lt(
            llabs(forecast_ms(base_kb, rate, run_s, run_s, limit_kb) - left_s * SECOND_MS),
            left_s * SECOND_MS / 5);
        ck_assert_int_eq(forecast_ms(base_kb, 0, 1, run_s, limit_kb), UNSET);
        ck_assert_int_eq(forecast_ms(base_kb, rate, run_s / 5, run_s, limit_kb), UNSET);
    }
}
