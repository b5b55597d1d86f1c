#include "common/config.h"
#include "tests/unit/unit.h"

static char complaints[4096];
static struct config config;

static void collect(const char *message)
{
    TEXT_APPEND(complaints, "%s\n", message);
}

static const char *const spellings[] = {
    "retention = 2d\nspool = /x\n",
    "\xef\xbb\xbf# saved on Windows\r\nRetention=48 Hours\r\n\r\nSPOOL=/x",
    "[retryd]\n  retention: 2 # two days\n\tspool = \"/x\" ; quoted\n",
};

TABLE_TEST(settings_read_the_same_however_they_are_saved, ARRAY_LENGTH(spellings))
{
    config_load(temporary_file(spellings[_i]), &config, collect);
    ck_assert_str_eq(complaints, "");
    ck_assert_int_eq(config.retention_ms, 2 * DAY_MS);
    ck_assert_str_eq(config.spool, "/x");
}

TEST(every_mistake_is_named_with_its_line_and_the_rest_still_counts)
{
    config_load(temporary_file("what\n\nsocket = here\ncolour = blue\nspool = /x\n[oops"), &config,
                collect);
    assert_contains(complaints, ":1: this line is not KEY = VALUE");
    assert_contains(complaints, ":3: socket: 'here' is not an absolute path");
    assert_contains(complaints, ":4: colour: no such setting");
    assert_contains(complaints, ":6: this line is not");
    ck_assert_str_eq(config.socket, "/run/retryd/retryd.sock");
    ck_assert_str_eq(config.spool, "/x");
}

static const char *const doubtful_retentions[] = {
    "retention = 6m",
    "retention = a year",
    "retension = 3650d",
    "retention 3650d",
    "# old Mac line ends\rretention = 3650d\r",
};

TABLE_TEST(a_doubtful_file_deletes_no_history, ARRAY_LENGTH(doubtful_retentions))
{
    config_load(temporary_file(doubtful_retentions[_i]), &config, collect);
    assert_contains(complaints, ":1: ");
    ck_assert_int_eq(config.retention_ms, 0);
}

TEST(a_file_that_was_named_must_exist)
{
    config_load("/no/such/file", &config, collect);
    assert_contains(complaints, "No such file");
}

TEST(a_site_can_add_signatures_and_a_bad_one_is_named)
{
    config_load(
        temporary_file("[Signature My solver]\nmemory = ^E42 #1\nadvice = Less.\nNETWORK = gone\n"
                       "[signature Other]\nmemory = (\nsorrow = x\nerror = x*\nerror = y\n"),
        &config, collect);
    assert_contains(complaints, ":6: memory: Unmatched");
    assert_contains(complaints, ":7: sorrow: a signature's key is");
    assert_contains(complaints, ":8: error: this pattern would match an empty line");
    ck_assert_str_eq(config.signatures[0].source, "My solver");
    ck_assert_str_eq(config.signatures[0].pattern, "^E42 #1");
    ck_assert_str_eq(config.signatures[0].advice, "Less.");
    ck_assert_str_eq(config.signatures[1].advice, "Less.");
    ck_assert_int_eq(config.signatures[1].kind, OUTPUT_NETWORK);
    ck_assert_str_eq(config.signatures[2].advice, "");
    ck_assert_str_eq(config.signatures[3].pattern, "");
}

TEST(an_example_that_its_pattern_does_not_match_is_named)
{
    config_load(temporary_file("[signature]\nerror = ^E[0-9]\nexample = E4\nexample = F4\n"),
                &config, collect);
    ck_assert_ptr_null(strstr(complaints, ":3:"));
    assert_contains(complaints, ":4: example: the pattern above does not match it");
}

TEST(a_comment_is_no_part_of_a_signature)
{
    config_load(temporary_file("[signature A]\nmemory = ^E42 # the solver\nadvice = Less. #why\n"
                               "error = \"^a # b\" # quoted\n"),
                &config, collect);
    ck_assert_str_eq(complaints, "");
    ck_assert_str_eq(config.signatures[0].pattern, "^E42");
    ck_assert_str_eq(config.signatures[0].advice, "Less.");
    ck_assert_str_eq(config.signatures[1].pattern, "^a # b");
}

TEST(a_key_that_is_given_twice_is_named)
{
    config_load(temporary_file("spool = /x\nhub = a\nSpool = /y\n"), &config, collect);
    assert_contains(complaints, ":3: Spool: this overrides line 1");
    ck_assert_str_eq(config.spool, "/y");
}
