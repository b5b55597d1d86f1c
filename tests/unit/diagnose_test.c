#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

#define ENDED "'slurm_state':'RUNNING', 'mem_mb':1000, "
#define GUARDED ENDED "'guard_mode':'ulimit', 'guard_mb':900, "

#define DIED "'refusals':2, 'refusal_failures':1, 'refusal_deaths':1, "

#define SRUN_SAYS_OOM                                                                            \
    "'node_count':2, 'output_kind':'slurm-memory', 'output_line':'srun: error: n2: task 1: Out " \
    "Of Memory', "
#define NOTICED                                                             \
    "'mem_mb':1000, 'slurm_polls_memory':1, 'output_kind':'slurm-memory', " \
    "'output_line':'error: Exceeded job memory limit', "

#define CANCELLED_UNDER_POLLING                                                       \
    "'slurm_state':'CANCELLED', 'signal':15, 'slurm_polls_memory':1, 'mem_mb':1000, " \
    "'peak_kb':1100000, 'timeline.slot_ms':1000, 'timeline.length_ms':4000, "

static const struct {
    const char *evidence;
    enum reason reason;
    bool certain;
    const char *ask;
} cases[] = {
    {ENDED "'exit_code':0", REASON_OK, true, ""},
    {ENDED "'exit_code':1", REASON_ERROR, true, ""},
    {ENDED "'exit_code':137, 'oom_kills':0", REASON_ERROR, true, ""},
    {ENDED "'signal':9", REASON_ERROR, false, ""},
    {ENDED "'exit_code':0, 'oom_kills':1", REASON_OOM, true, "--mem=2000M"},
    {ENDED "'exit_code':2, 'oom_kills':1, 'mem_per_cpu_mb':250", REASON_OOM, true,
     "--mem-per-cpu=500M"},
    {ENDED "'oom_kills':1, 'oom_step':'0', 'oom_step_mem_mb':100", REASON_OOM, true, ""},
    {"'slurm_state':'TIMEOUT', 'oom_kills':1, 'mem_mb':1024", REASON_OOM, true, "--mem=2G"},
    {"'slurm_state':'TIMEOUT', 'exit_code':0, 'time_limit_s':3600", REASON_TIMEOUT, true,
     "--time=2:00:00"},
    {"'slurm_state':'CANCELLED', 'signal':15", REASON_CANCELLED, true, ""},
    {"'slurm_state':'REQUEUED', 'signal':15", REASON_PREEMPTED, true, ""},
    {"'signal':15", REASON_UNKNOWN, false, ""},
    {"", REASON_UNKNOWN, false, ""},
    {GUARDED "'exit_code':1, 'output_kind':'memory'", REASON_OOM, false, "--mem=2000M"},
    {GUARDED "'exit_code':1, 'output_kind':'memory', 'output_asked_kb':8388608", REASON_OOM, false,
     "--mem=10G"},
    {GUARDED "'exit_code':1, 'output_kind':'memory', 'guard_fixed':1", REASON_OOM, false,
     "--mem=2G --mem-guard=1800M,ulimit"},
    {GUARDED "'exit_code':1, 'output_kind':'memory', 'output_lines_after':50", REASON_ERROR, true,
     ""},
    {GUARDED "'exit_code':1, 'output_kind':'memory-maybe', 'process_peak_kb':5000", REASON_ERROR,
     true, ""},
    {GUARDED "'exit_code':1, 'output_kind':'memory-maybe', 'process_peak_kb':900000", REASON_OOM,
     false, "--mem=2000M"},
    {ENDED "'exit_code':1, 'output_kind':'memory'", REASON_ERROR, true, ""},
    {GUARDED "'signal':11, 'process_peak_kb':900000", REASON_OOM, false, "--mem=2000M"},
    {GUARDED "'signal':11, 'process_peak_kb':900000, 'refusals':0", REASON_ERROR, true, ""},
    {GUARDED "'exit_code':1, 'output_kind':'memory', 'refusals':0", REASON_ERROR, true, ""},
    {GUARDED "'exit_code':1, 'output_kind':'memory', 'refusals':0, 'node_count':2", REASON_OOM,
     false, "--mem=2000M"},
    {GUARDED "'exit_code':1, 'refusals':3, 'refusal_failures':1", REASON_ERROR, true, ""},
    {GUARDED "'exit_code':1, 'refusals':3, 'refusal_failures':1, 'output_kind':'memory'",
     REASON_OOM, true, "--mem=2000M"},
    {GUARDED DIED "'exit_code':1", REASON_OOM, true, "--mem=2000M"},
    {GUARDED DIED "'exit_code':0", REASON_OOM, true, "--mem=2000M"},
    {GUARDED DIED "'exit_code':0, 'guard_flags':',keep-going'", REASON_OK, true, "--mem=2000M"},
    {GUARDED DIED "'exit_code':0, 'guard_spares_job':1, 'failed_step':'0'", REASON_OK, true,
     "--mem=2000M"},
    {GUARDED "'exit_code':0, 'output_kind':'memory', 'output_is_fatal':1", REASON_OOM, false,
     "--mem=2000M"},
    {GUARDED "'exit_code':0, 'output_kind':'memory'", REASON_OK, false, "--mem=2000M"},
    {GUARDED
     "'exit_code':0, 'output_kind':'memory', 'output_is_fatal':1, 'refusals':1, 'bad_exits':0",
     REASON_OK, true, ""},
    {GUARDED "'exit_code':3, 'guard_is_auto':1", REASON_ERROR, false, "--mem-guard=watch"},
    {GUARDED "'exit_code':3, 'guard_is_auto':1, 'script_exits':[1, 3]", REASON_ERROR, true, ""},
    {GUARDED "'signal':15, 'guard_is_auto':1", REASON_ERROR, true, ""},
    {ENDED SRUN_SAYS_OOM "'exit_code':1", REASON_OOM, false, "--mem=2000M"},
    {ENDED SRUN_SAYS_OOM "'exit_code':1, 'has_heard_nodes':1", REASON_ERROR, true, ""},
    {ENDED "'node_count':2, 'output_kind':'slurm-memory', 'output_line':'error: Exceeded job "
           "memory limit', 'exit_code':1",
     REASON_ERROR, true, ""},
    {GUARDED DIED "'exit_code':1, 'refused_kb':900000000000", REASON_OOM, true, ""},
    {GUARDED DIED "'exit_code':1, 'output_kind':'error', 'output_source':'Python'", REASON_ERROR,
     true, ""},
    {GUARDED DIED "'signal':15, 'stalled_s':60", REASON_OOM, true, "--mem=2000M"},
    {ENDED "'signal':15, 'stalled_s':60, 'node':'n7'", REASON_STALL, true, ""},
    {ENDED "'exit_code':1, 'output_kind':'network', 'node':'n7'", REASON_NETWORK, false, ""},
    {ENDED "'exit_code':0, 'preempted':1, 'preempted_ms':5000, 'step_end_ms':5100",
     REASON_PREEMPTED, true, ""},
    {ENDED "'exit_code':0, 'preempted':1, 'preempted_ms':5000, 'step_end_ms':4000", REASON_OK, true,
     ""},
    {"'slurm_state':'NODE_FAIL', 'is_unreported':1", REASON_NODE_FAIL, false, ""},
    {ENDED "'oom_kills':1, 'oom_at_limit':0, 'peak_kb':1000, 'node':'n7'", REASON_NODE_FAIL, true,
     "--exclude=n7"},
    {ENDED "'oom_kills':1, 'oom_at_limit':0, 'peak_kb':5000000", REASON_OOM, true, "--mem=2000M"},
    {ENDED "'exit_code':1, 'output_kind':'heap', 'heap_limit_mb':256, 'peak_kb':350000",
     REASON_ERROR, false, ""},
    {ENDED "'exit_code':1, 'output_kind':'heap', 'heap_limit_mb':0, 'peak_kb':350000", REASON_OOM,
     false, "--mem=2000M"},
    {ENDED "'exit_code':1, 'output_kind':'network'", REASON_NETWORK, false, ""},
    {ENDED "'exit_code':0, 'output_kind':'network'", REASON_OK, true, ""},
    {ENDED "'signal':15, 'preempted':1", REASON_PREEMPTED, true, ""},
    {"'slurm_state':'CANCELLED', 'output_kind':'slurm-memory'", REASON_CANCELLED, true, ""},
    {"'slurm_state':'CANCELLED', 'output_kind':'slurm-memory', 'slurm_polls_memory':1", REASON_OOM,
     false, ""},
    {NOTICED "'slurm_state':'RUNNING', 'exit_code':0, 'peak_kb':600000", REASON_OOM, false,
     "--mem=2000M"},
    {NOTICED "'slurm_state':'TIMEOUT', 'peak_kb':1100000", REASON_OOM, false, "--mem=2000M"},
    {NOTICED "'slurm_state':'TIMEOUT', 'peak_kb':600000", REASON_TIMEOUT, true, ""},
    {NOTICED "'slurm_state':'CANCELLED', 'peak_kb':600000, 'node_count':2", REASON_CANCELLED, true,
     ""},
    {NOTICED "'slurm_state':'CANCELLED', 'peak_kb':600000, 'node_count':2, 'slurm_cancels':1",
     REASON_OOM, false, "--mem=2000M"},
    {NOTICED "'slurm_state':'TIMEOUT', 'peak_kb':600000, 'slurm_cancels':1", REASON_TIMEOUT, true,
     ""},
    {NOTICED "'signal':9, 'peak_kb':2700000", REASON_OOM, false, "--mem=3G"},
    {NOTICED "'signal':9, 'peak_kb':700000, 'peak_mapped_kb':2000000, 'slurm_polls_mapped':1",
     REASON_OOM, false, "--mem=3G"},
    {NOTICED "'signal':9, 'peak_kb':1100000, 'peak_mapped_kb':2000000", REASON_OOM, false,
     "--mem=2000M"},
    {CANCELLED_UNDER_POLLING "'slurm_cancels':1, 'timeline.memory_kb':[9,9,1100000,9]", REASON_OOM,
     false, "--mem=2000M"},
    {CANCELLED_UNDER_POLLING "'slurm_cancels':1, 'timeline.memory_kb':[9,1100000,9,9]",
     REASON_CANCELLED, true, ""},
    {CANCELLED_UNDER_POLLING "'timeline.memory_kb':[9,9,1100000,9]", REASON_CANCELLED, true, ""},
};

TABLE_TEST(evidence_leads_to_its_verdict, ARRAY_LENGTH(cases))
{
    struct report report = report_with(cases[_i].evidence);
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    ck_assert_str_eq(reason_names[verdict.reason], reason_names[cases[_i].reason]);
    ck_assert_int_eq(verdict.certain, cases[_i].certain);
    ck_assert_str_eq(ask_format(&verdict.ask).text, cases[_i].ask);
}

/* What a job with 2 CPUs and 1000M uses each second, after five minutes of hard work. */
static const struct {
    int64_t amounts[SERIES_COUNT];
    const char *hint;
    const char *ask;
} slow_endings[] = {
    {{[SERIES_CPU_MS] = 1900, [SERIES_RUNNABLE_MS] = 2000}, "cpu-bound", "--time=20:00"},
    {{[SERIES_CPU_MS] = 100, [SERIES_RUNNABLE_MS] = 1000}, "cpu-bound", "--time=20:00"},
    {{[SERIES_CPU_MS] = 2000, [SERIES_RUNNABLE_MS] = 8000}, "too-few-cpus", "--cpus-per-task=8"},
    {{[SERIES_CPU_MS] = 50, [SERIES_BLOCKED_MS] = 900}, "io-wait", "--time=20:00"},
    {{[SERIES_CPU_MS] = 10, [SERIES_IO_KB] = 500}, "io-wait", "--time=20:00"},
    {{[SERIES_BLOCKED_MS] = 900, [SERIES_MEMORY_STALL_MS] = 800}, "memory-pressure", "--mem=2000M"},
    {{[SERIES_CPU_MS] = 10, [SERIES_IO_KB] = 5}, "idle", "--time=20:00"},
    {{[SERIES_CPU_MS] = 300}, "", "--time=20:00"},
};

TABLE_TEST(a_timeouts_hint_and_advice_follow_how_it_ended, ARRAY_LENGTH(slow_endings))
{
    struct report report = report_with("'slurm_state':'TIMEOUT', 'time_limit_s':600, "
                                       "'mem_mb':1000, 'cpus':2, 'cpus_per_task':2, 'node':'n7'");
    for (int64_t second = 0; second < 600; second++)
        timeline_add(&report.usage.timeline, second * 1000, (second + 1) * 1000,
                     second < 300 ? slow_endings[0].amounts : slow_endings[_i].amounts);
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    ck_assert_int_eq(verdict.reason, REASON_TIMEOUT);
    ck_assert_str_eq(hints[verdict.hint].name, slow_endings[_i].hint);
    ck_assert_str_eq(ask_format(&verdict.ask).text, slow_endings[_i].ask);
}

TABLE_TEST(threads_that_are_slow_to_die_do_not_lower_the_advised_cpus, 10)
{
    struct report report = report_with("'slurm_state':'TIMEOUT', 'time_limit_s':60, "
                                       "'mem_mb':1000, 'cpus':1, 'cpus_per_task':1, 'node':'n7'");
    int64_t dying_s = _i;
    for (int64_t second = 0; second < 75 + dying_s; second++) {
        int64_t threads = second < 75 ? 16 : 1;
        int64_t amounts[SERIES_COUNT] = {[SERIES_RUNNABLE_MS] = threads * 1000};
        timeline_add(&report.usage.timeline, second * 1000, (second + 1) * 1000, amounts);
    }
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    ck_assert_str_eq(ask_format(&verdict.ask).text, "--cpus-per-task=16");
}

/* Any numbers at all, with words that the rules know. */
static struct report random_report(void)
{
    static const int64_t numbers[] = {0,  0,   0,   1,    1,       9,
                                      15, 137, 900, 4096, 1000000, FIELD_NUMBER_MAX};
    static const char *const states[] = {"",          "RUNNING",  "RUNNING",
                                         "FAILED",    "TIMEOUT",  "TIMEOUT",
                                         "CANCELLED", "REQUEUED", "OUT_OF_MEMORY"};
    static const char *const kinds[] = {"",      "",        "memory",       "memory-maybe", "heap",
                                        "error", "network", "slurm-memory", "disk-full"};
    static const char *const modes[] = {"", "ulimit", "vmem", "cgroup"};
    struct report report;
    memset(&report, 0, sizeof report);
    json_auto_t *every_number = report_to_json(&report);
    json_auto_t *object =
        json_pack("{s:s, s:s, s:s, s:s}", "output_line", "a line", "slurm_state", RANDOM_OF(states),
                  "output_kind", RANDOM_OF(kinds), "guard_mode", RANDOM_OF(modes));
    const char *key;
    json_t *value;
    json_object_foreach (every_number, key, value)
        if (json_is_integer(value) && random_between(0, 1))
            json_object_set_new(object, key, json_integer(RANDOM_OF(numbers)));
    json_object_update_new(object, json_pack("{s:i, s:i, s:i, s:i}", "format", 1, "job_id", 1,
                                             "uid", 1, "start_ms", 1));
    struct error error;
    ck_assert(report_from_json(object, &report, &error));
    return report;
}

TEST(every_verdict_rests_on_evidence)
{
    for (int i = 0; i < 4 * PROPERTY_RUNS; i++) {
        struct report report = random_report();
        struct verdict verdict;
        diagnose(EVIDENCE_OF(&report), &verdict);
        bool slurm_says_oom = report.outcome.slurm_state == STATE_OUT_OF_MEMORY;
        ck_assert_str_ne(verdict.evidence[0], "");
        if (verdict.reason == REASON_OK)
            ck_assert(report.outcome.exit_code == 0 && report.usage.oom_kills <= 0);
        if (report.usage.oom_kills > 0)
            ck_assert_int_eq(verdict.reason,
                             verdict.reason == REASON_NODE_FAIL && report.usage.oom_at_limit == 0
                                 ? REASON_NODE_FAIL
                                 : REASON_OOM);
        if (verdict.reason == REASON_OOM && verdict.certain)
            ck_assert(report.usage.oom_kills > 0 || slurm_says_oom ||
                      report.usage.refusal_deaths > 0 ||
                      (report.usage.refusal_failures > 0 && report.output.kind != OUTPUT_IGNORE));
        /* Where the kernel was watched and did nothing, words alone prove nothing. */
        if (report.usage.oom_kills == 0 && report.usage.refusals == 0 &&
            report.usage.refusal_deaths <= 0 && report.request.node_count <= 1 && !slurm_says_oom &&
            report.request.slurm_polls_memory != 1 && report.output.kind != OUTPUT_HEAP)
            ck_assert_int_ne(verdict.reason, REASON_OOM);
        if (verdict.reason != REASON_OOM && strstr(ask_format(&verdict.ask).text, "--mem="))
            ck_assert(strcmp(hints[verdict.hint].name, "memory-pressure") == 0 ||
                      strcmp(hints[verdict.hint].name, "refused-allocation") == 0);
    }
}
