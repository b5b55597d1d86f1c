/* What the daemon adds to its event loop: timers, and threads for work that blocks. */
#pragma once

#include "common/error.h"

#include <systemd/sd-event.h>

/* On the steady clock, and due at once. It lives as long as the daemon does. */
bool timer_add(sd_event *loop, sd_event_source **timer, sd_event_time_handler_t on_due,
               void *context, struct error *error);

/* Makes it due once, after the delay, in place of any earlier time. */
void timer_set(sd_event_source *timer, int64_t delay_ms);

/* Such as a wait for munged, or for the hub. */
struct task {
    void (*work)(void *context); /* in a thread */
    void (*done)(void *context); /* afterwards, in the loop */
    void *context;
};

bool offload_start(sd_event *loop, int threads, struct error *error);

/* The task must live until it is done. */
void offload(struct task *task);
