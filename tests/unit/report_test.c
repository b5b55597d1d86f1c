#include "rules/controller_facts.h"
#include "tests/unit/unit.h"

static struct error error;

TEST(any_bytes_survive_as_valid_json_text)
{
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        char bytes[40];
        struct report sent = report_with("");
        struct report received;
        random_text(bytes, sizeof bytes, "a\"\\\n\xc3\xa9\xe2\x82\xac\xf0\x9f\xed\xa0\x80");
        TEXT_COPY(sent.usage.oom_step, bytes);
        sent.usage.peak_kb = random_between(UNSET, 3);
        json_auto_t *object = report_to_json(&sent);
        ck_assert(report_from_json(object, &received, &error));
        ck_assert_str_eq(received.usage.oom_step, sent.usage.oom_step);
        ck_assert_int_eq(received.usage.peak_kb, sent.usage.peak_kb);
    }
}

TEST(defanged_text_cannot_steer_a_terminal)
{
    /* An escape, a C1 control, a right-to-left override, a stray byte, and a real letter. */
    char text[] = {'a',    0x1b,   '\xc2', '\x9b', '\xe2', '\x80',
                   '\xae', '\x9b', '\xc3', '\xa9', '\n',   0};
    ck_assert_str_eq(text_defang(text), "a????\xc3\xa9?");
}

TEST(a_report_with_a_wrong_field_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"{\"format\":1,\"job_id\":-4}", "'job_id'"},
        {"{\"format\":1,\"name\":7}", "'name'"},
        {"{\"format\":1,\"job_id\":4}", "needs"},
        {"{\"format\":2}", "'format'"},
        {"[]", "object"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        json_auto_t *object = json_loads(cases[i][0], 0, NULL);
        struct report report;
        ck_assert(!report_from_json(object, &report, &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(a_key_that_is_in_no_table_is_passed_over)
{
    ck_assert_int_eq(report_with("'not_yet_invented':[{}], 'cpus':3").request.cpus, 3);
}

static struct report merged(const char *on_node, const char *at_controller)
{
    struct report report = report_with(on_node);
    struct report known = report_with(at_controller);
    struct job_facts facts = {.exists = true,
                              .has_started = true,
                              .job = known.job,
                              .request = known.request,
                              .outcome = known.outcome};
    merge_controller_facts(&report, &facts);
    return report;
}

TEST(the_node_knows_the_exit_and_the_controller_knows_the_state)
{
    struct report report =
        merged("'batch':1, 'exit_code':0, 'mem_mb':100, 'name':'forged'",
               "'slurm_state':'TIMEOUT', 'signal':15, 'mem_mb':200, 'name':'real'");
    ck_assert(report.outcome.exit_code == 0 && report.outcome.signal == UNSET &&
              report.request.mem_mb == 100);
    ck_assert_int_eq(report.outcome.slurm_state, STATE_TIMEOUT);
    ck_assert_str_eq(report.job.name, "real");
}

TEST(a_requeued_job_is_not_described_by_its_next_attempt)
{
    struct report report = merged("'batch':1, 'restart_count':0",
                                  "'slurm_state':'PENDING', 'restart_count':1, 'cpus':8");
    ck_assert_int_eq(report.outcome.slurm_state, STATE_REQUEUED);
    ck_assert(report.job.restart_count == 0 && report.request.cpus == UNSET);
}
