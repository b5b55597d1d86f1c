/*
 * A thread in slurmstepd that does all of our measuring, so that a read that hangs holds up no
 * callback for long. It also gives the work a home under SlurmdParameters=contain_spank, where
 * callbacks run in clones that share our memory but not our descriptors.
 */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* Runs in the thread after every call, and again by the steady time that it returns. */
typedef int64_t (*worker_tick)(void);

#define WORKER_IDLE INT64_MAX

bool worker_start(worker_tick tick, struct error *error);

/* Runs the function in the thread. False if that is not done by a deadline; it may still be later.
 */
bool worker_call(void (*function)(int64_t argument), int64_t argument);
