/* Locks between a host's agents. The kernel frees those of an agent that dies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum lock_kind {
    LOCK_OF_JOURNAL, /* whoever holds it owns that attempt */
    LOCK_OF_USER,    /* whoever holds it changes that user's jobs */
    LOCK_OF_CHANGE,  /* whoever holds it waits for that job's change */
    LOCK_OF_GPU /* whoever holds it is in a call about that GPU; or, for GPUS_MAX, starts NVML */
};

/* These also succeed where /run has no room for the lock file: a retry matters more. */
bool lock_try(enum lock_kind kind, int64_t id);
void lock_release(enum lock_kind kind, int64_t id);

/* The other process that holds it, or 0. */
pid_t lock_holder(enum lock_kind kind, int64_t id);
