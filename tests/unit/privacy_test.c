#include "common/secrets.h"
#include "rules/privacy.h"
#include "rules/verdict/diagnose.h"
#include "tests/unit/unit.h"

static const char *const texts[][2] = {
    {"fatal: postgres://ann:hunter2@db:5432/x is away",
     "fatal: postgres://ann:***@db:5432/x is away"},
    {"https://ann:p@ssw0rd@host/a@b", "https://ann:***@host/a@b"},
    {"+ curl -H 'Authorization: Bearer abcdefgh' x", "+ curl -H 'Authorization: Bearer ***' x"},
    {"401 for bearer ab12cd34ef", "401 for bearer ***"},
    {"+ export AWS_SECRET_ACCESS_KEY=/wJalr,XU+tn", "+ export AWS_SECRET_ACCESS_KEY=***"},
    {"+ DB_PASS='two words' run", "+ DB_PASS='***' run"},
    {"--export=ALL,API_TOKEN=abcd1234,N=3", "--export=ALL,API_TOKEN=***,N=3"},
    {"Command '['tool', '--password', 'hunter2']' failed",
     "Command '['tool', '--password', '***']' failed"},
    {"{\"api_key\": \"abc123\", \"n\": 1}", "{\"api_key\": \"***\", \"n\": 1}"},
    {"GET /a?sig=Zm9v&x=1&token=abcdef 403", "GET /a?sig=***&x=1&token=*** 403"},
    {"bad credentials ghp_0123456789abcdefABCDEF012345", "bad credentials ***"},
    {"curl -u ann:hunter2 x", "curl -u ann:*** x"},
    {"PASSWORD=hunter2\nlogin hunter2 was refused", "PASSWORD=***\nlogin *** was refused"},
    {"line 3: HF_TOKEN: unbound variable"},
    {"syntax error near unexpected token `('"},
    {"KeyError: 'API_TOKEN'"},
    {"max_tokens=4096 PWD=/home/ann TOKEN_FILE=/a/b --retry-key=rule/a TOKEN=$OTHER"},
    {"http://host:8080/pkg@v1.2 git@host:repo /data/secrets: Permission denied"},
    {"cannot open hf_model_v2_step100000_final.bin"},
};

TABLE_TEST(a_secret_is_masked_and_the_words_around_it_stay, ARRAY_LENGTH(texts))
{
    struct secrets secrets = {""};
    AUTO_FREE char *text = strdup(texts[_i][0]);
    secrets_learn(&secrets, text);
    secrets_mask(&secrets, text);
    ck_assert_str_eq(text, texts[_i][texts[_i][1] != NULL]);
}

TEST(the_value_of_a_secret_variable_is_masked_wherever_it_stands)
{
    for (int i = 0; i < PROPERTY_RUNS; i++) {
        struct secrets secrets = {""};
        char text[200];
        char after[60];
        secrets_learn_variable(&secrets, "MY_TOKEN=s3 cr,3t'");
        secrets_learn_variable(&secrets, "DATABASE=mysql://u:QwErTy@h");
        random_text(text, 100, "token=:'\" ,@/\n-\\");
        random_text(after, sizeof after, "token=:'\" ,@/\n-\\");
        snprintf(text + strlen(text), 100, "s3 cr,3t'%sQwErTy", after);
        size_t length = strlen(text);
        secrets_mask(&secrets, text);
        ck_assert(strlen(text) < length && !strstr(text, "s3 cr") && !strstr(text, "QwErTy"));
    }
}

TEST(more_secrets_than_there_is_room_for_are_noted)
{
    struct secrets secrets = {""};
    for (int i = 0; i < 1000; i++) {
        char entry[40] = "";
        TEXT_APPEND(entry, "A_TOKEN=value-number-%d", i);
        secrets_learn_variable(&secrets, entry);
    }
    ck_assert_int_eq(secrets.is_incomplete, 1);
}

static char *as_seen_by(const char *members, enum audience audience)
{
    struct report report = report_with(members);
    struct verdict verdict;
    diagnose(EVIDENCE_OF(&report), &verdict);
    json_auto_t *row = json_pack("{s:o, s:o}", "report", report_to_json(&report), "verdict",
                                 verdict_to_json(&verdict));
    json_object_update_new(json_object_get(row, "report"),
                           json_pack("{s:s, s:i}", "new_text", "PATH", "new_number", 1));
    privacy_filter_attempt(row, audience);
    return json_dumps(row, 0);
}

#define PRIVATE                                                                               \
    "'slurm_state':'RUNNING', 'retry_options':'retry-from=PATH', 'checkpoint.path':'PATH', "  \
    "'checkpoint.failure':'PATH', 'output_missing_folder':'PATH', 'output_paths[0]':'PATH', " \
    "'submit_dir':'PATH', "

static const char *const attempts[] = {
    PRIVATE "'exit_code':1, 'output_kind':'error', 'output_line':'QUOTE', 'output_log':'/PATH'",
    PRIVATE "'exit_code':1, 'output_last_lines[0]':'QUOTE', 'output_setup_line':'QUOTE too'",
    PRIVATE "'exit_code':0, 'output_crash_line':'QUOTE'",
    PRIVATE "'exit_code':1, 'output_likely_line':'QUOTE', 'output_details[0]':'QUOTE 2', "
            "'setup.values':'PATH', 'setup.variables':'PATH', 'changes.sentences[0]':'PATH'",
    PRIVATE "'signal':15, 'stalled_s':9, 'still_signs':'PATH', 'waiting_on':'QUOTE'",
};

TABLE_TEST(admins_see_quotes_and_no_paths_and_others_see_neither, ARRAY_LENGTH(attempts))
{
    for (enum audience audience = 0; audience <= ANYONE; audience++) {
        AUTO_FREE char *seen = as_seen_by(attempts[_i], audience);
        ck_assert_msg(!!strstr(seen, "QUOTE") == (audience <= ADMINS), "%s", seen);
        ck_assert_msg(!!strstr(seen, "PATH") == (audience == OWNER), "%s", seen);
        ck_assert(!!strstr(seen, "new_number") == (audience == OWNER));
        ck_assert_ptr_null(strstr(seen, "\"evidence\": []"));
    }
}
