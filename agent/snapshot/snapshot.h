/* --retry-snapshot: saves a batch job's processes at a limit, and ends it for its retry. */
#pragma once

#include "agent/job.h"

/* As the script's step begins. True if an earlier attempt has left a snapshot, or may have. */
bool snapshot_begin(struct job *job, bool is_first_agent);

/* How long before its time limit a snapshot must begin; UNSET if it is to have none. */
int64_t snapshot_lead_ms(const struct job *job);

/* With job->facts just read. It returns at once, and snapshot_tick() sees the snapshot through. */
void snapshot_start(struct job *job, enum snapshot_cause cause);

/* Watches its memory too. */
int64_t snapshot_tick(struct job *job);

/* Before the script's step is removed. */
void snapshot_stop(struct job *job);

/* Once the attempt has been judged: removes the folder, now or when the job ends in the queue. */
void snapshot_end(struct job *job);
int64_t snapshot_await_end(struct job *job);
