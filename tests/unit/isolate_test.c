#include "daemon/isolate.h"
#include "tests/unit/unit.h"

static struct error error;

static bool set_then(void *data, struct error *failure)
{
    int what = *(int *)data;
    *(int *)data = 42;
    if (what == 1)
        pause();
    if (what == 2)
        _exit(1);
    return what == 0 || FAIL(failure, "it said no");
}

static const char *const outcomes[] = {NULL, "did not answer within 50ms", "could not be read",
                                       "it said no"};

TABLE_TEST(only_work_that_succeeds_in_time_comes_back, ARRAY_LENGTH(outcomes))
{
    int value = _i;
    struct isolation how = {"the thing", _i == 1 ? 50 : MINUTE_MS, NULL};
    ck_assert(isolate(how, set_then, &value, sizeof value, &error) == !outcomes[_i]);
    ck_assert_int_eq(value, outcomes[_i] ? _i : 42);
    if (outcomes[_i])
        assert_contains(error.text, outcomes[_i]);
}
