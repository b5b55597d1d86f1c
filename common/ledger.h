/*
 * A running job's report, in a file under /run that only root can open. Each step of a job has its
 * own slurmstepd, and all of them add to this one file. The job's epilog removes it.
 *
 * Beside it lie flags: empty files that one process raises and the others test cheaply.
 */
#pragma once

#include "common/report.h"

/* Never under --prefix, which is often a file system that the nodes share. */
#define RUN_FOLDER "/run/retryd"

enum ledger_flag {
    LEDGER_STOP,         /* every step must kill its processes */
    LEDGER_JITTERED,     /* the allocation has had its delay */
    LEDGER_SETTLED,      /* the report is delivered, and nothing was added since */
    LEDGER_SCRIPT_ENDED, /* raised only for a job that has retries */
    LEDGER_FLAG_COUNT
};

/* Creates it if need be. Returns a descriptor that the caller closes, or -1. */
int ledger_open(int64_t job_id, struct error *error);

/*
 * Locks the ledger, waiting 200 ms at most, and reads it. An empty one reads as report_init().
 * After success the caller must call ledger_commit(), which writes it and unlocks.
 */
bool ledger_begin(int fd, struct report *report, struct error *error);
bool ledger_commit(int fd, struct report *report, struct error *error);

bool ledger_exists(int64_t job_id);

/* Removes the ledger and its flags. */
void ledger_remove(int64_t job_id);

/* False if the flag was up already. */
bool ledger_raise(int64_t job_id, enum ledger_flag flag);
void ledger_lower(int64_t job_id, enum ledger_flag flag);
bool ledger_is_raised(int64_t job_id, enum ledger_flag flag);
