#include "common/isolate.h"
#include "tests/unit/unit.h"

#include <signal.h>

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

static bool hear_alarm(void *data, struct error *failure)
{
    (void)data;
    return raise(SIGALRM) == 0 || FAIL(failure, "no alarm was raised");
}

/* The agent inherits slurmstepd's signal mask. */
TEST(its_alarm_ends_the_child_though_the_parent_has_blocked_alarms)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    signal(SIGALRM, SIG_IGN);
    int value = 0;
    struct isolation how = {"the thing", MINUTE_MS, NULL};
    ck_assert(!isolate(how, hear_alarm, &value, sizeof value, &error));
    assert_contains(error.text, "could not be read");
}
