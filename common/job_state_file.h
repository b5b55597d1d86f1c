/*
 * A running job's report, in a file under /run that only root can open. Each step of a job has its
 * own slurmstepd, and all of them add to this one file. The job's epilog removes it.
 *
 * Beside it lie flags: empty files that one process raises and the others test cheaply.
 */
#pragma once

#include "common/records/report.h"

/* Never under --prefix, which is often a file system that the nodes share. */
#define RUN_FOLDER "/run/retryd"

enum job_flag {
    JOB_FLAG_STOP,         /* every step must kill its processes */
    JOB_FLAG_JITTERED,     /* the allocation has had its delay */
    JOB_FLAG_SETTLED,      /* the report is delivered, and nothing was added since */
    JOB_FLAG_SCRIPT_ENDED, /* raised only for a job that has retries */
    JOB_FLAG_COUNT
};

/* Creates it if need be. Returns a descriptor that the caller closes, or -1. */
int job_state_open(int64_t job_id, struct error *error);

/*
 * Locks the state file, waiting 200 ms at most, and reads it. An empty one reads as report_init().
 * After success the caller must call job_state_commit(), which writes it and unlocks.
 */
bool job_state_begin(int fd, struct report *report, struct error *error);
bool job_state_commit(int fd, struct report *report, struct error *error);

bool job_state_exists(int64_t job_id);

/* Removes the state file and its flags. */
void job_state_remove(int64_t job_id);

/* False if the flag was up already. */
bool job_flag_raise(int64_t job_id, enum job_flag flag);
void job_flag_lower(int64_t job_id, enum job_flag flag);
bool job_flag_is_raised(int64_t job_id, enum job_flag flag);
