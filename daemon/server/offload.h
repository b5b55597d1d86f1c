/* Threads for work that blocks, so that the event loop need not wait for munged or for the hub. */
#pragma once

#include "common/error.h"

#include <systemd/sd-event.h>

struct task {
    void (*work)(void *context); /* in a thread */
    void (*done)(void *context); /* afterwards, in the loop */
    void *context;
};

bool offload_start(sd_event *loop, int threads, struct error *error);

/* The task must live until it is done. */
void offload(struct task *task);
