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
    bool is_busy; /* the thread is at work, or a callback in its place */
    int64_t tick_ms;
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

/*
 * Lets a callback do work that cannot hang in the thread's place, which saves waking it. False if
 * the thread has work of its own, or if this may be a clone.
 */
bool worker_borrow(struct worker *worker);

/* Ends that. The thread starts if need be, and next ticks at that steady time. */
void worker_give_back(struct worker *worker, int64_t tick_ms);
