#include "rules/retry/driver.h"

#include "rules/retry/machine.h"

bool retry_drive(const struct retry_driver *driver, enum retry_step until, struct error *silence)
{
    struct retry *retry = driver->retry;
    while (retry->step != until && retry->step != RETRY_DONE) {
        struct retry before = *retry;
        struct action plan;
        struct retry_event event = {before.serial, driver->take_step(driver->context, &plan),
                                    driver->facts, &plan};
        *retry = retry_next(before, driver->attempt, &event);
        driver->attempt->action = retry->action;
        if (driver->store && retry_needs_storing(&before, retry))
            driver->store(driver->context,
                          before.step == RETRY_PLAN && action_is_unfinished(&retry->action));
        if (event.result.outcome == STEP_NO_ANSWER)
            return FAIL(silence, "%s", event.result.words.text);
    }
    return true;
}
