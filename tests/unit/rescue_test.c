#include "rules/files/likely_checkpoint.h"
#include "rules/output/counters.h"
#include "rules/retry/extension.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

#include <glib.h>

/* Each is read at 10 s and at 20 s. */
static const struct {
    const char *first, *second, *line;
    int64_t needed_s;
} outputs[] = {
    {"Epoch 10/100\n", "Epoch 20/100\n", "Epoch 20/100", 100},
    {"\033[32mstep 1 of 11\033[0m\r\n", "\033[32mstep 2 of 11\033[0m\r\n", "step 2 of 11", 110},
    {"[ 10%] Building a\n", "[ 20%] Building b\n", "[ 20%] Building b", 100},
    {"\r  |==   |  10%\r", "  |===  |  30%\r", "|===  |  30%", 55},
    {"\r 10%|#  | 10/100 [00:10<01:30]\r", " 20%|## | 20/100 [00:20<01:20]\r",
     "20%|## | 20/100 [00:20<01:20]", 100},
    {"1 of 10 steps (10%) done\n", "2 of 10 steps (20%) done\n", "2 of 10 steps (20%) done", 100},
    {"Progress: 2.5%\n", "Progress: 5.0 %\n", "Progress: 5.0 %", 400},
    {"Epoch 1/9\n1/50 [=]\b\b50/50 [=]\n", "Epoch 2/9\n1/50 [=]\b\b2/50 [=]\n", "Epoch 2/9", 90},
    {"Epoch 1/9\nEpoch 2/9\n", "", "Epoch 2/9", UNSET},
    {"accuracy 10%, CPU 20%\n", "accuracy 30%, CPU 40%\n", "", UNSET},
    {"Accuracy: 10/100\n", "Accuracy: 30/100\n", "", UNSET},
    {"01/02/2026 data/3/70\n", "02/02/2026 data/4/70\n", "", UNSET},
    {"batch 40/50\n", "batch 50/50\nbatch 1/50\n", "", UNSET},
};

TABLE_TEST(a_count_of_work_gives_the_time_needed_and_other_numbers_give_none, ARRAY_LENGTH(outputs))
{
    static struct counters counters;
    counters_read(&counters, outputs[_i].first, 10000);
    counters_read(&counters, outputs[_i].second, 20000);
    struct estimate estimate = counters_estimate(&counters, 20000, 20000);
    ck_assert_str_eq(estimate.line, outputs[_i].line);
    ck_assert_int_le(llabs(estimate.needed_s - outputs[_i].needed_s), outputs[_i].needed_s > 0);
}

TEST(a_count_that_stops_is_stuck_only_if_the_output_stops_with_it)
{
    static struct counters counters;
    counters_read(&counters, "Epoch 1/100\n", 10000);
    counters_read(&counters, "Epoch 2/100\n", 20000);
    ck_assert(counters_estimate(&counters, 20000, 600000).is_stuck);
    ck_assert_str_eq(counters_estimate(&counters, 590000, 600000).line, "");
}

TEST(no_output_gives_an_estimate_that_lies_in_the_past)
{
    static struct counters counters;
    for (int run = 1; run <= PROPERTY_RUNS; run++) {
        char text[200];
        random_text(text, sizeof text, "0123456789//%%|| \n\rof");
        counters_read(&counters, text, run * SECOND_MS);
        int64_t needed_s = counters_estimate(&counters, run * SECOND_MS, run * SECOND_MS).needed_s;
        ck_assert(needed_s == UNSET || needed_s > 0);
    }
}

TEST(a_job_that_wrote_until_its_limit_is_not_told_that_it_hung)
{
    struct report report = report_with(
        "'slurm_state':'TIMEOUT', 'time_limit_s':60, 'elapsed_s':60, 'end_ms':61000, 'cpus':1,"
        "'timeline.origin_ms':1, 'timeline.length_ms':60000, 'timeline.slot_ms':30000,"
        "'timeline.cpu_ms':[0,0], 'written_ms':60000, 'needed_s':3000");
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    ck_assert_ptr_null(strstr(verdict.advice, "hung"));
    ck_assert_int_ge(verdict.ask.amounts[RESOURCE_TIME], 3000);
}

static const struct {
    const char *job, *name, *path;
} saves[] = {
    {"", "ckpt/step-9/weights.bin", "ckpt/"},
    {"", "run/state.cpt", "run/state.cpt"},
    {"", "statement.csv", ""},
    {"", "checkpoint.log", ""},
    {",'array_task_id':7", "ckpt/17.pt", ""},
    {",'array_task_id':7", "ckpt/007.pt", "ckpt/007.pt"},
};

TABLE_TEST(a_checkpoint_is_known_by_its_name_and_is_the_tasks_own, ARRAY_LENGTH(saves))
{
    g_autofree char *members = g_strconcat("'end_ms':61000", saves[_i].job, NULL);
    g_autofree char *whole = g_strconcat("/work/", saves[_i].name, NULL);
    struct report report = report_with(members);
    g_autoptr(GTree) listing = touched_new();
    char path[64];
    touched_get(listing, "/work")->flags = FILE_IS_FOLDER;
    touched_get(listing, "/work/old.ckpt")->found_written_ns = INT64_C(2000000000);
    touched_get(listing, whole)->found_written_ns = INT64_C(60000000000);
    likely_checkpoint(listing, EVIDENCE_OF(&report), path, sizeof path);
    ck_assert_str_eq(path, saves[_i].path);
}

#define LIMIT_MS INT64_C(1000000000)
#define JOB "'node':'n1', 'nodes':'n1', 'cpus':2, 'time_limit_s':3600, 'place.partition':'p'"

static int position_in(const char *host, const char *list)
{
    return strstr(list, host) ? 0 : -1;
}

static bool overlap(const char *list, const char *other)
{
    return strstr(other, list);
}

static struct partition partitions[] = {{"p", .nodes = "n1,n2", .max_time_s = 6000},
                                        {"far", .nodes = "n2"}};

static int64_t step_for(const struct report *report, const struct claim *claim,
                        int64_t retry_time_s, struct error *why_not)
{
    static const struct node node = {"n1", .mem_mb = 64000, .cpus = 8};
    static struct limit_holder qos = {.name = "poor", .is_qos = true, .wall_s = UNSET};
    memset(qos.tres, 0xff, sizeof qos.tres);
    qos.minutes_left[TRES_CPUS] = 11;
    qos.minutes_left[TRES_MEM_MB] = UNSET;
    const struct cluster cluster = {&node, 1, partitions,  2,    &qos,
                                    1,     0, position_in, NULL, overlap};
    return extension_step_s(&(struct extension_input){EVIDENCE_OF(report),
                                                      {.percent = 100},
                                                      retry_time_s,
                                                      LIMIT_MS,
                                                      &cluster,
                                                      claim,
                                                      claim->label[0] != '\0'},
                            why_not);
}

static const struct {
    const char *job;
    struct claim claim;
    int64_t step_s;
    const char *why_not;
} extensions[] = {
    {JOB, {""}, 360},
    {JOB ",'deadline_ms':1000150000", {""}, 120},
    {JOB ",'time_limit_s':6000, 'extended_s':2400", {""}, 0, "the limit of partition p"},
    {JOB ",'time_limit_s':1200, 'extended_s':600", {""}, 0, "the site's max-extend"},
    {JOB ",'needed_s':13000", {""}, 0, "would not finish in 1:40:00"},
    {JOB ",'place.qos':'poor'", {""}, 0, "QOS poor has too few minutes left"},
    {JOB, {"job 5", "", "n1", .is_planned = true}, 0, "job 5 was planned on its node"},
    {JOB, {"job 5", "", "n2", ",p,", .is_planned = true}, 360},
    {JOB, {"job 5", "", "", ",far,p,"}, 0, "job 5 was waiting"},
    {JOB, {"job 5", "", "", ",far,"}, 360},
    {JOB, {"job 5", "", "", ",p,", LIMIT_MS + HOUR_MS}, 360},
    {JOB ",'has_licenses':1", {"job 5", "", "n2", .wants_licenses = true}, 0, "licences"},
    {JOB, {"reservation r", "r", "n1", "", LIMIT_MS + 200000, LIMIT_MS + DAY_MS}, 120},
    {JOB, {"reservation r", "r", "n1", "", LIMIT_MS, LIMIT_MS + DAY_MS}, 0, "before reservation r"},
    {JOB, {"reservation r", "r", "n2", "", LIMIT_MS, LIMIT_MS + DAY_MS}, 360},
    {JOB ",'reservation':'r'", {"reservation r", "r", "n1", "", 0, LIMIT_MS + 61000}, 60},
};

TABLE_TEST(more_time_is_given_within_the_owners_limits_if_nobody_waits, ARRAY_LENGTH(extensions))
{
    struct report report = report_with(extensions[_i].job);
    struct error why_not = {""};
    ck_assert_int_eq(step_for(&report, &extensions[_i].claim, 7200, &why_not),
                     extensions[_i].step_s);
    if (extensions[_i].why_not)
        assert_contains(why_not.text, extensions[_i].why_not);
}

TEST(no_run_of_steps_passes_the_partition_the_site_or_the_retry)
{
    struct report report = report_with(JOB);
    struct error why_not;
    for (int run = 0; run < PROPERTY_RUNS / 10; run++) {
        int64_t asked_s = 60 * random_between(1, 100);
        int64_t retry_time_s = asked_s + 60 * random_between(1, 200);
        report.request.time_limit_s = asked_s;
        report.outcome.extended_s = 0;
        for (int64_t step_s;
             (step_s = step_for(&report, &(struct claim){""}, retry_time_s, &why_not));) {
            report.request.time_limit_s += step_s;
            report.outcome.extended_s += step_s;
        }
        ck_assert_int_eq(report.request.time_limit_s,
                         min64(6000, min64(2 * asked_s, retry_time_s)));
    }
}
