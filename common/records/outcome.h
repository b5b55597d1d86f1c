/*
 * How the attempt ended. The plugin writes the exit status, and rules/controller_facts.c adds the
 * controller's word.
 */
#pragma once

#include "common/records/identity.h"

/* Slurm's base states, and REQUEUED for an attempt that was ended to be run again. */
enum slurm_state {
    STATE_UNKNOWN,
    STATE_PENDING,
    STATE_RUNNING,
    STATE_SUSPENDED,
    STATE_COMPLETED,
    STATE_CANCELLED,
    STATE_FAILED,
    STATE_TIMEOUT,
    STATE_NODE_FAIL,
    STATE_PREEMPTED,
    STATE_BOOT_FAIL,
    STATE_DEADLINE,
    STATE_OUT_OF_MEMORY,
    STATE_REQUEUED,
    STATE_COUNT
};

extern const char *const slurm_state_names[STATE_COUNT];

struct outcome {
    int64_t end_ms;
    int64_t elapsed_s;
    int64_t exit_code;
    int64_t signal;
    enum slurm_state slurm_state; /* RUNNING if the job ended by itself */
    int64_t preempted;            /* 1 if it had been told to make way */
    int64_t preempted_ms;         /* and when, on the wall clock */
    int64_t never_started;   /* 1 if Slurm took it back from its node before the script began */
    int64_t had_no_task;     /* 1 if slurmstepd gave up before it could fork the script */
    int64_t is_unreported;   /* 1 if all that is known of it is Slurm's count of restarts */
    int64_t has_heard_nodes; /* 1 if the hub has given what the job's other nodes saw */
    int64_t was_warned;      /* 0 or 1, where it is we who send the warning of --signal */
    char failed_node[NODE_NAME_SIZE]; /* that died under it */
    int64_t extended_s;               /* the part of its time limit that it was given in place */
    char not_extended[200];           /* why it got no more */
};

extern const struct field outcome_fields[];
