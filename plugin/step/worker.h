/*
 * A thread in slurmstepd that does all of our measuring, so that a read that hangs holds up no
 * callback for long. It also gives the work a home under SlurmdParameters=contain_spank, where
 * callbacks run in clones that share our memory but not our descriptors.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Runs in the thread after every call, and again by the steady time that it returns. */
typedef int64_t (*worker_tick)(void);

#define WORKER_IDLE INT64_MAX

/* From a callback that never runs in a clone. The thread itself may wait for the first call. */
void worker_prepare(worker_tick tick);

/* Runs the function in the thread. False if that is not done by a deadline; it may be later. */
bool worker_call(void (*function)(int64_t argument), int64_t argument);
