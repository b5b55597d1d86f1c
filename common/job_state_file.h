/*
 * A running job's report, in a file under /run that only root can open. Each step of a job has its
 * own slurmstepd, and all of them add to this one file. The job's epilog removes it.
 *
 * Beside it lie flags: empty files that one process raises and the others test cheaply.
 */
#pragma once

#include "common/records/report.h"

enum job_flag {
    JOB_FLAG_STOP,         /* every step must kill its processes */
    JOB_FLAG_JITTERED,     /* the allocation has had its delay */
    JOB_FLAG_SETTLED,      /* the report is delivered, and nothing was added since */
    JOB_FLAG_SCRIPT_ENDED, /* raised only for a job that has retries */
    JOB_FLAG_STEP_FAILED,  /* an srun step did not exit 0 */
    JOB_FLAG_UNREAD,       /* the job had not read its checkpoint when we came to read it */
    JOB_FLAG_UNWITNESSED,  /* a step ran outside the witness, as just after an upgrade */
    JOB_FLAG_WARNED,       /* we have sent it the warning of its --signal */
    JOB_FLAG_LOGS,         /* not empty: it lists the logs beside the job's checkpoint */
    JOB_FLAG_COUNT
};

/* Both return a descriptor that the caller closes, or -1. The first creates the file if need be. */
int job_state_create(int64_t job_id, struct error *error);
int job_state_open(int64_t job_id);

#define JOB_STATE_INSIST_MS (2 * SECOND_MS)

/* What to do when the lock is still held after a wait. Nobody holds it for long unless frozen. */
enum when_locked {
    LOCKED_SKIP,  /* fail after 200 ms: there will be another sample */
    LOCKED_INSIST /* go on without it after 2 s: this evidence must not be lost */
};

/*
 * Locks the file and reads it. An empty one reads as report_init(). After success the caller must
 * call job_state_commit(), which writes it and unlocks.
 */
bool job_state_begin(int fd, enum when_locked when_locked, struct report *report,
                     struct error *error);
bool job_state_commit(int fd, struct report *report, struct error *error);

/* Reads it as job_state_begin() does, and leaves it unlocked. */
bool job_state_read(int fd, enum when_locked when_locked, struct report *report,
                    struct error *error);

/* The ids of the jobs that have one, in an array that the caller owns. */
json_t *job_state_list(void);

/* Has the epilog removed the file that this descriptor is of? Also true of -1. */
bool job_state_is_removed(int fd);

/* Removes the file and its flags. */
void job_state_remove(int64_t job_id);

/* False if the flag was up already. */
bool job_flag_raise(int64_t job_id, enum job_flag flag);
void job_flag_lower(int64_t job_id, enum job_flag flag);
bool job_flag_is_raised(int64_t job_id, enum job_flag flag);
/* With those flags of open(). The caller closes it. */
int job_flag_open(int64_t job_id, enum job_flag flag, int flags);
