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
        TEXT_COPY(sent.oom_step, bytes);
        sent.peak_kb = random_between(UNSET, 3);
        json_auto_t *object = report_to_json(&sent);
        ck_assert(report_from_json(object, &received, &error));
        ck_assert_str_eq(received.oom_step, sent.oom_step);
        ck_assert_int_eq(received.peak_kb, sent.peak_kb);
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

TEST(a_field_from_a_later_release_is_passed_over)
{
    ck_assert_int_eq(report_with("'not_yet_invented':[{}], 'cpus':3").cpus, 3);
}

static struct report merged(const char *on_node, const char *at_controller)
{
    struct report report = report_with(on_node);
    struct job_facts facts = {
        .exists = true, .has_started = true, .report = report_with(at_controller)};
    merge_controller_facts(&report, &facts);
    return report;
}

TEST(the_node_knows_the_exit_and_the_controller_knows_the_state)
{
    struct report report =
        merged("'batch':1, 'exit_code':0, 'mem_mb':100, 'name':'forged'",
               "'slurm_state':'TIMEOUT', 'signal':15, 'mem_mb':200, 'name':'real'");
    ck_assert(report.exit_code == 0 && report.signal == UNSET && report.mem_mb == 100);
    ck_assert_str_eq(report.slurm_state, "TIMEOUT");
    ck_assert_str_eq(report.name, "real");
}

TEST(a_requeued_job_is_not_described_by_its_next_attempt)
{
    struct report report = merged("'batch':1, 'restart_count':0",
                                  "'slurm_state':'PENDING', 'restart_count':1, 'cpus':8");
    ck_assert_str_eq(report.slurm_state, "REQUEUED");
    ck_assert(report.restart_count == 0 && report.cpus == UNSET);
}
