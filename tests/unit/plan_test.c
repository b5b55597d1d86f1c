#include "rules/retry/count.h"
#include "rules/retry/plan.h"
#include "tests/unit/unit.h"

#define NOW_MS INT64_C(1000000000)
#define JOB                                                                         \
    "'node':'n1', 'mem_mb':1000, 'cpus':1, 'cpus_per_task':1, 'time_limit_s':600, " \
    "'elapsed_s':100, "                                                             \
    "'place.partition':'p'"

static struct error error;
static struct partition partition = {"p", .nodes = "ALL", .max_time_s = 7200,
                                     .default_time_s = 1800};
static int64_t reservation_end_ms;

static int is_in_no_list(const char *host, const char *list)
{
    (void)host;
    (void)list;
    return -1;
}

static bool read_cluster(int64_t uid, int64_t max_age_ms, struct cluster *cluster,
                         struct error *none)
{
    static const struct node node = {"n1", .mem_mb = 64000, .cpus = 8};
    (void)uid;
    (void)max_age_ms;
    (void)none;
    *cluster = (struct cluster){&node, 1, &partition, 1, .position_in_hostlist = is_in_no_list};
    return true;
}

static bool read_reservation(const char *names, int64_t *end_ms, struct error *none)
{
    (void)names;
    (void)none;
    *end_ms = reservation_end_ms;
    return true;
}

static struct step_result plan_for(const struct report *report, enum reason reason,
                                   const char *line, struct action *plan)
{
    struct options options = {0};
    ck_assert_msg(options_from_line(&options, line, &error), "%s", error.text);
    return plan_retry(&(struct plan_input){report, &(struct verdict){reason}, &options, 0, 0.5,
                                           NOW_MS, read_cluster, read_reservation},
                      plan);
}

static const struct {
    enum reason reason;
    const char *options, *job;
    int64_t max_mem_per_cpu_mb;
    const char *outcome;
} cases[] = {
    {REASON_OOM, "retry=", JOB, 1000, "memory 1000M -> 2G, CPUs 1 -> 2"},
    {REASON_OOM, "retry=", JOB, 2000, "memory 1000M -> 2G"},
    {REASON_OOM, "retry-oom=mem=x100", JOB ",'mem_per_cpu_mb':1000", 1000,
     "memory 1000M -> 7.8G, CPUs 1 -> 8"},
    {REASON_OOM, "retry-oom=mem=x8,max-mem=3000", JOB, 1000, "memory 1000M -> 2.9G, CPUs 1 -> 3"},
    {REASON_OOM, "retry=", JOB ",'site_max':[0,0,1]", 1000,
     "its memory cannot rise above 1000M, as more needs more CPUs than the site's ceiling"},
    {REASON_TIMEOUT, "retry=", JOB ",'time_min_s':300, 'asked_time_s':2400", 0,
     "time 10:00 -> 1:20:00, --time-min 5:00 -> 20:00"},
    {REASON_TIMEOUT, "retry=", JOB ",'time_min_s':300, 'asked_time_s':0", 0,
     "time 10:00 -> 1:00:00, --time-min 5:00 -> 20:00"},
    {REASON_TIMEOUT, "retry=", JOB ",'time_min_s':300, 'asked_time_s':90000", 0,
     "time 10:00 -> 2:00:00, --time-min 5:00 -> 20:00"},
    {REASON_OOM, "retry=", JOB ",'time_min_s':300, 'asked_time_s':2400", 0,
     "memory 1000M -> 2G, time 10:00 -> 40:00"},
    {REASON_TIMEOUT, "retry=", JOB ",'deadline_ms':1000930000", 0, "time 10:00 -> 15:00"},
    {REASON_TIMEOUT, "retry=", JOB ",'deadline_ms':1000650000", 0,
     "its time cannot rise above 10:00, all that fits before its --deadline"},
    {REASON_OOM, "retry=", JOB ",'deadline_ms':1000300000", 0,
     "its --deadline leaves 5m, and another attempt needs 10m20s"},
    {REASON_OOM, "retry=", JOB ",'is_cron':1", 0, "each run of a scrontab entry stands alone"},
};

TABLE_TEST(a_plan_keeps_to_the_sites_rules, ARRAY_LENGTH(cases))
{
    struct report report = report_with(cases[_i].job);
    struct action plan;
    partition.max_mem_per_cpu_mb = cases[_i].max_mem_per_cpu_mb;
    struct step_result result = plan_for(&report, cases[_i].reason, cases[_i].options, &plan);
    ck_assert_str_eq(result.outcome == STEP_DONE ? plan.text : result.words.text,
                     cases[_i].outcome);
}

TEST(a_retry_is_never_planned_past_a_deadline_a_reservation_or_max_mem_per_cpu)
{
    int planned = 0;
    for (int run = 0; run < PROPERTY_RUNS; run++) {
        struct report report = report_with(JOB ",'reservation':'r'");
        struct action plan;
        char line[80];
        partition.max_mem_per_cpu_mb = random_between(1000, 3000);
        report.request.mem_per_cpu_mb = run % 2 ? 1000 : UNSET;
        report.request.deadline_ms = NOW_MS + random_between(-10, 3000) * SECOND_MS;
        reservation_end_ms = NOW_MS + random_between(-10, 3000) * SECOND_MS;
        snprintf(line, sizeof line, "retry-oom=mem=+%d,time=x1.5,delay=%ds",
                 (int)random_between(1, 30000), (int)random_between(0, 3000));
        if (plan_for(&report, REASON_OOM, line, &plan).outcome != STEP_DONE)
            continue;
        const struct next_attempt *next = &plan.next;
        int64_t begin_ms = NOW_MS + next->delay_ms;
        ck_assert_int_lt(begin_ms + next->amounts[RESOURCE_TIME] * SECOND_MS,
                         report.request.deadline_ms);
        ck_assert_int_lt(begin_ms + report.outcome.elapsed_s * SECOND_MS, reservation_end_ms);
        ck_assert_int_le(next->amounts[RESOURCE_MEM],
                         next->amounts[RESOURCE_CPUS] * partition.max_mem_per_cpu_mb);
        /* No CPU is taken that the memory does not need. */
        ck_assert_int_gt(next->amounts[RESOURCE_MEM],
                         (next->amounts[RESOURCE_CPUS] - 1) * partition.max_mem_per_cpu_mb);
        planned++;
    }
    ck_assert_int_gt(planned, PROPERTY_RUNS / 2);
}

static const struct {
    enum reason reason;
    const char *attempt;
    enum restart_cost on_node, by_hand;
} restarts[] = {
    {REASON_OOM, "'action.state':'retried'", RESTART_USES_RETRY, RESTART_USES_RETRY},
    {REASON_OOM, "'action.state':'planned'", RESTART_USES_RETRY, RESTART_USES_RETRY},
    {REASON_OOM, "'action.state':'stopped'", RESTART_USES_RETRY, RESTART_USES_RETRY},
    {REASON_OOM, "", RESTART_USES_RETRY, RESTART_USES_RETRY},
    {REASON_NODE_FAIL, "'is_unreported':1", RESTART_USES_RETRY, RESTART_USES_RETRY},
    {REASON_NODE_FAIL, "'failed_node':'n1'", RESTART_IS_FREE, RESTART_USES_RETRY},
    {REASON_ERROR, "'action.state':'stopped', 'action.requeuer':'nobody'", RESTART_IS_FREE,
     RESTART_USES_RETRY},
    {REASON_ERROR, "'action.state':'left-to-slurm', 'action.requeuer':'slurm'", RESTART_IS_FREE,
     RESTART_IS_FREE},
    {REASON_PREEMPTED, "'never_started':1", RESTART_IS_FREE, RESTART_IS_FREE},
};

TABLE_TEST(a_restart_is_free_only_if_it_is_known_not_to_be_ours, ARRAY_LENGTH(restarts))
{
    struct report report = report_with(restarts[_i].attempt);
    ck_assert_int_eq(restart_cost(&report, restarts[_i].reason, false), restarts[_i].on_node);
    ck_assert_int_eq(restart_cost(&report, restarts[_i].reason, true), restarts[_i].by_hand);
}
