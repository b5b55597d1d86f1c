#include "rules/retry/change.h"
#include "rules/retry/decide.h"
#include "rules/retry/features.h"
#include "tests/unit/unit.h"

#define JOB                                                                          \
    "'node':'n1', 'mem_mb':4096, 'time_limit_s':3600, 'cpus':2, 'cpus_per_task':2, " \
    "'place.partition':'p'"

static struct error error;

static struct limits two_kinds(void)
{
    struct limits limits = {.knows_nodes = true, .own_node_mb = 16384};
    limits_add_node(&limits, 16384, 8, false);
    limits_add_node(&limits, 16390, 8, true);
    limits_add_node(&limits, 65536, 4, true);
    ceiling_lower(&limits.ceilings[RESOURCE_TIME], 10800, "the partition");
    return limits;
}

static bool decide_with(const struct report *report, enum reason reason, const char *line,
                        int64_t used, const struct limits *limits, struct next_attempt *next)
{
    struct options options = {0};
    struct policy policy;
    ck_assert_msg(options_from_line(&options, line, &error), "%s", error.text);
    struct decision decision = {0};
    bool retries = policy_for(report, &(struct verdict){reason}, &options, used, &policy, &error) &&
                   policy_place(&report->request, &policy, &decision.next, &error) &&
                   decide(EVIDENCE_OF(report), &policy, limits, 0.5, &decision, &error);
    *next = decision.next;
    return retries;
}

static const struct {
    enum reason reason;
    const char *options;
    const char *evidence;
    const char *outcome;
} cases[] = {
    {REASON_OOM, "retry=", "", "memory 4G -> 8G"},
    {REASON_OOM, "retry-oom=mem=+1G,TIME=1.5X", "", "memory 4G -> 5G, time 1:00:00 -> 1:30:00"},
    {REASON_OOM, "retry-oom=mem=2G/4G/6G/9G", "", "memory 4G -> 6G"},
    {REASON_OOM, "retry-oom=mem=2G/4G", "",
     "its memory cannot rise above 4G, the top of its ladder"},
    {REASON_OOM, "retry-oom=mem=next-node", "", "memory 4G -> 64G"},
    {REASON_OOM, "retry-oom=max-mem=5G,constraint=fat", "", "memory 4G -> 5G, constraint fat"},
    {REASON_OOM, "retry-oom=mem=x100", "", "memory 4G -> 64G"},
    {REASON_OOM, "retry-oom=mem=x100,cpus=x4", "", "memory 4G -> 16G, CPUs 2 -> 8"},
    {REASON_OOM, "retry-oom=same", "", "the same again"},
    {REASON_OOM, "retry-oom=never", "", "--retry-oom is never"},
    {REASON_OOM, "retry=", ",'output_asked_kb':20971520", "memory 4G -> 22G"},
    {REASON_OOM, "retry-oom=mem=8G/32G/60G", ",'output_asked_kb':20971520", "memory 4G -> 32G"},
    {REASON_OOM, "retry=", ",'site_max':[5000,0,0]", "memory 4G -> 4.9G"},
    {REASON_OOM, "retry=", ",'slurm_state':'CANCELLED'", "it was cancelled"},
    {REASON_OOM, "retry=", ",'mem_per_gpu':1", "its memory is not set in a way that can be raised"},
    {REASON_TIMEOUT, "retry-oom=mem=x4", "", "time 1:00:00 -> 2:00:00"},
    {REASON_TIMEOUT, "retry-timeout=time=x9", "", "time 1:00:00 -> 3:00:00"},
    {REASON_TIMEOUT, "retry-timeout=cpus=x2", ",'mem_per_cpu_mb':2048",
     "memory 4G -> 8G, CPUs 2 -> 4"},
    {REASON_STALL, "retry=", "", "not on n1"},
    {REASON_STALL, "retry=", ",'required_nodes':'n1'", "the same again"},
    {REASON_NETWORK, "retry-network=constraint=IB", "", "constraint IB, not on n1"},
    {REASON_ERROR, "retry-error=partition=q,qos=long", "", "partition q, QOS long"},
    {REASON_UNKNOWN, "retry-error=same", "", "it ended for an unknown reason"},
    {REASON_OOM, "retry=0 retry-oom=same", "", "it has used the 0 retries that --retry allows"},
};

TABLE_TEST(a_reason_and_a_policy_lead_to_their_change, ARRAY_LENGTH(cases))
{
    char members[512] = JOB;
    TEXT_APPEND(members, "%s", cases[_i].evidence);
    struct report report = report_with(members);
    struct limits limits = two_kinds();
    struct next_attempt next;
    if (decide_with(&report, cases[_i].reason, cases[_i].options, 0, &limits, &next))
        describe_change(EVIDENCE_OF(&report), &next, error.text, sizeof error.text);
    ck_assert_str_eq(error.text, cases[_i].outcome);
}

TEST(the_delay_doubles_up_to_an_hour_and_is_spread)
{
    static const int64_t delays_s[] = {30, 60, 120, 240, 480, 960, 1920, 3600, 3600};
    struct report report = report_with(JOB);
    struct limits limits = two_kinds();
    struct next_attempt next;
    for (size_t used = 0; used < ARRAY_LENGTH(delays_s); used++) {
        ck_assert(decide_with(&report, REASON_NETWORK, "retry=20", (int64_t)used, &limits, &next));
        ck_assert_int_eq(next.delay_ms, delays_s[used] * 1250);
    }
}

static void random_policy(char line[256], const int64_t max[RESOURCE_COUNT], int64_t budget)
{
    static const char *const growths[RESOURCE_COUNT][6] = {
        {"", "mem=x1.01,", "mem=x3,", "mem=+1,", "mem=1G/9G/1T,", "mem=next-node,"},
        {"", "", "time=x1.01,", "time=+90s,", "time=2/200,", "time=x1000,"},
        {"", "", "", "cpus=x2,", "cpus=+3,", "cpus=2/64,"},
    };
    snprintf(line, 256, "retry=%d retry-oom=%s%s%smax-mem=%d,max-time=%ds,max-cpus=%d", (int)budget,
             RANDOM_OF(growths[0]), RANDOM_OF(growths[1]), RANDOM_OF(growths[2]), (int)max[0],
             (int)max[1], (int)max[2]);
}

static void check_step(const struct report *before, const struct next_attempt *next,
                       const int64_t max[RESOURCE_COUNT], const struct limits *limits)
{
    const int64_t amounts[RESOURCE_COUNT] = {before->request.mem_mb, before->request.time_limit_s,
                                             before->request.cpus_per_task};
    int64_t cpus = next_node_cpus(&before->request, next);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t ceiling = min64(max[resource], before->policy.site_max[resource]);
        ck_assert_int_ge(next->amounts[resource], amounts[resource]);
        ck_assert_int_le(next->amounts[resource], max64(amounts[resource], ceiling));
        ck_assert_int_le(resource == RESOURCE_CPUS ? cpus : next->amounts[resource],
                         limits->ceilings[resource].amount);
    }
    ck_assert(memcmp(amounts, next->amounts, sizeof amounts) != 0);
    ck_assert_int_ge(limits_count_nodes(limits, next->amounts[RESOURCE_MEM], cpus, false), 1);
    ck_assert_int_eq(next->amounts[RESOURCE_TIME] % 60, 0);
    if (before->request.mem_per_cpu_mb > 0) {
        ck_assert_int_ge(next->mem_per_cpu_mb, before->request.mem_per_cpu_mb);
        ck_assert_int_eq(next->mem_per_cpu_mb * cpus, next->amounts[RESOURCE_MEM]);
    }
}

TEST(retries_always_end_never_pass_a_ceiling_and_never_lower_a_resource)
{
    int64_t steps = 0;
    for (int run = 0; run < PROPERTY_RUNS / 2; run++) {
        struct limits limits = {.knows_nodes = true};
        for (int64_t kinds = random_between(1, 4); kinds > 0; kinds--)
            limits_add_node(&limits, random_between(4000, 90000), random_between(4, 64), true);
        struct report report = report_with("");
        int64_t max[RESOURCE_COUNT];
        static const int64_t scales[RESOURCE_COUNT] = {1000, 60, 1};
        for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
            max[resource] = random_between(1, 100) * scales[resource];
            report.policy.site_max[resource] = random_between(1, 100) * scales[resource];
            ceiling_lower(&limits.ceilings[resource], random_between(4, 100) * scales[resource],
                          "a QOS");
        }
        int64_t tasks = random_between(1, 2);
        int64_t budget = random_between(0, 30);
        struct next_attempt next = {{0, 60 * random_between(1, 4), random_between(1, 2)},
                                    run % 2 ? random_between(1, 1000) : UNSET};
        next.amounts[RESOURCE_MEM] = run % 2
                                         ? next.mem_per_cpu_mb * tasks * next.amounts[RESOURCE_CPUS]
                                         : random_between(1, 4000);
        char line[256];
        random_policy(line, max, budget);
        for (int64_t used = 0;; used++, steps++) {
            report.request.mem_mb = next.amounts[RESOURCE_MEM];
            report.request.mem_per_cpu_mb = next.mem_per_cpu_mb;
            report.request.time_limit_s = next.amounts[RESOURCE_TIME];
            report.request.cpus_per_task = next.amounts[RESOURCE_CPUS];
            report.request.cpus = tasks * report.request.cpus_per_task;
            report.output.asked_kb = random_between(0, 9) ? UNSET : random_between(0, 100000000);
            if (!decide_with(&report, REASON_OOM, line, used, &limits, &next))
                break;
            ck_assert_int_lt(used, budget);
            check_step(&report, &next, max, &limits);
        }
    }
    ck_assert_int_gt(steps, PROPERTY_RUNS);
}

TEST(constraints_are_read_as_slurm_reads_them)
{
    static const char *const met[] = {"",         "a",        "a&bb",  "x|a",
                                      "(x|a)&bb", "[x|bb]&a", "x*2&a", "x&y|a"};
    static const char *const unmet[] = {"b", "a&x", "(x|y)&a", "a|bb&x", "[x|y]"};
    for (size_t i = 0; i < ARRAY_LENGTH(met); i++)
        ck_assert_msg(features_satisfy("a,bb", met[i]), "%s", met[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(unmet); i++)
        ck_assert_msg(!features_satisfy("a,bb", unmet[i]), "%s", unmet[i]);
}

TEST(an_added_constraint_joins_the_jobs_own_once)
{
    static const char *const joins[][3] = {
        {"", "a|b", "a|b"},      {"a", "b", "a&b"},   {"a|b", "c", "(a|b)&c"},
        {"a", "b|c", "a&(b|c)"}, {"b&a", "b", "b&a"}, {"ab", "b", "ab&b"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(joins); i++) {
        char constraint[64];
        TEXT_COPY(constraint, joins[i][0]);
        for (int again = 0; again < 2; again++)
            ck_assert(features_combine(constraint, sizeof constraint, joins[i][1]));
        ck_assert_str_eq(constraint, joins[i][2]);
    }
}
