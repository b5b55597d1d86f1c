#include "tests/unit/unit.h"

#include <sys/mman.h>

static TCase *all_tests;

void register_test(const TTest *test, int cases)
{
    if (!all_tests)
        all_tests = tcase_create("unit");
    tcase_add_loop_test(all_tests, test, 0, cases);
}

int64_t random_between(int64_t low, int64_t high)
{
    static unsigned short seed[3] = {1, 2, 3};
    return low + (int64_t)(erand48(seed) * (double)(high - low + 1));
}

void random_text(char *text, size_t size, const char *alphabet)
{
    size_t length = random_between(0, (int64_t)size - 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(random_between(0, 19)
                             ? alphabet[random_between(0, (int64_t)strlen(alphabet) - 1)]
                             : random_between(1, 255));
    text[length] = '\0';
}

struct report report_with(const char *members)
{
    char text[4096] = "";
    TEXT_APPEND(text, "{'format':1, 'job_id':1, 'uid':1000, 'start_ms':1000%s%s}",
                *members ? "," : "", members);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    json_auto_t *object = json_loads(text, 0, NULL);
    struct report report;
    struct error error;
    ck_assert_msg(report_from_json(object, &report, &error), "%s: %s", error.text, text);
    return report;
}

const char *temporary_file(const char *text)
{
    static char path[32];
    int fd = memfd_create("test", 0);
    ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

int main(void)
{
    Suite *suite = suite_create("retryd");
    tcase_set_timeout(all_tests, 120);
    suite_add_tcase(suite, all_tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures > 0;
}
