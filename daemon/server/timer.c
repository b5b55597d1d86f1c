#include "daemon/server/timer.h"

#include "common/clock.h"

#include <string.h>

bool timer_add(sd_event *loop, sd_event_source **timer, sd_event_time_handler_t on_due,
               void *context, struct error *error)
{
    int status = sd_event_add_time(loop, timer, CLOCK_MONOTONIC, 0, 1, on_due, context);
    return status >= 0 || FAIL(error, "cannot set a timer: %s", strerror(-status));
}

void timer_set(sd_event_source *timer, int64_t delay_ms)
{
    sd_event_source_set_time(timer, (uint64_t)(steady_ms() + delay_ms) * 1000);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}
