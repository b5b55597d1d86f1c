/* A timer of the daemon's loop, on the steady clock. It lives as long as the daemon does. */
#pragma once

#include "common/error.h"

#include <systemd/sd-event.h>

/* It is due at once. */
bool timer_add(sd_event *loop, sd_event_source **timer, sd_event_time_handler_t on_due,
               void *context, struct error *error);

/* Makes it due once, after the delay, in place of any earlier time. */
void timer_set(sd_event_source *timer, int64_t delay_ms);
