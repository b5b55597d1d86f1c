/*
 * What the kernel's witness of refused allocations shares with the plugin. Each slurmstepd adds an
 * entry under its own pid, and the witness counts there what happens to that pid's descendants.
 */
#pragma once

#include <linux/types.h>

/* A change to this needs a new number in WITNESS_FOLDER. */
struct witness_entry {
    __u64 is_guarded;
    __u64 refusals;
    __u64 failures; /* processes that were refused memory, and at any time later failed */
    __u64 deaths;   /* those of them that failed right after it */
    /* Of the first death; until then, of the latest refusal. */
    __u64 bytes;
    char program[16];
};
