/*
 * A thread in slurmstepd, for work that may hang and so must not be done in a callback. It also
 * gives the work a home under SlurmdParameters=contain_spank, where some callbacks run in clones
 * that share our memory but not our descriptors.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define WORKER_IDLE INT64_MAX

/* All zeros, or only a tick, is one that has yet to start. It lives as long as the process. */
struct worker {
    /* Runs after every call, and again by the steady time that it returns. May be NULL. */
    int64_t (*tick)(void);

    pthread_cond_t changed;
    bool has_tried;
    bool has_started;
    bool is_late;
    struct worker_call *first;
    struct worker_call *last;
    uint64_t queued;
    uint64_t done;
};

/* For a worker that a clone may call: from a callback that never runs in one. */
void worker_prepare(struct worker *worker);

/*
 * Runs the function, which may be NULL, in the thread, after all earlier calls. False if that is
 * not done by the steady deadline; it will be later.
 */
bool worker_call(struct worker *worker, void (*function)(intptr_t argument), intptr_t argument,
                 int64_t deadline_ms);
