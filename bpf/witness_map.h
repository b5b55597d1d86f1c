/*
 * What our kernel programs share with the plugin. Each slurmstepd adds an entry under its own pid,
 * and makes its tasks members of that step. Their descendants are members too, even as orphans.
 *
 * A change to any of these needs a new number in WITNESS_FOLDER.
 */
#pragma once

#include <linux/types.h>

/* --mem-guard=auto. A cap of 0 is none. */
struct guard_caps {
    __u64 job_id;
    __u64 job_pages;     /* for all of the job's processes on this node */
    __u64 step_pages;    /* for those of this step */
    __u64 process_pages; /* for each one, under per-task */
    __u64 spared_pages;  /* a process may always have this much, so that a shell can clean up */
    __u64 page_shift;
};

/* In the map "steps". */
struct witness_entry {
    __u64 is_guarded;
    struct guard_caps caps;
    __u64 tracked_job_id; /* 0 unless its files are recorded */
    __u64 refusals;
    __u64 failures;       /* processes that were refused memory, and at any time later failed */
    __u64 deaths;         /* those of them that failed right after it */
    __u64 crowded_deaths; /* those of them that would have fitted but for the job's others */
    /* Of the first death; until then, of the latest refusal. */
    __u64 bytes;
    char program[16];
    __u64 limit_bytes;       /* the ulimit that it would have passed, or 0 */
    __u64 limit_is_data;     /* and not on address space */
    char killed_program[16]; /* the first that the kernel killed for memory */
    __u64 bad_exits;         /* processes that exited with any code but 0 */
    /* Of the first process that died of a fault or of abort(). */
    __u64 crash_signal;
    char crashed_program[16];
};

/* In the map "members", under a process's pid. */
struct member {
    __u32 step;
    __u32 slot;            /* in its job's table, if that slot still has its pid */
    __u32 is_slurms;       /* a task is a copy of slurmstepd until it runs its program */
    __u32 was_crowded;     /* at the guard's last refusal */
    __u64 inherited_pages; /* that it shares with its parent since fork() */
};

#define GUARD_SLOTS 256

/* In the map "jobs", under a job's id: the processes whose memory the guard sums. */
struct job_processes {
    __u64 count;
    struct job_process {
        __u64 task;
        __u32 pid;
        __u32 step;
        __u64 inherited_pages;
    } slots[GUARD_SLOTS];
};
