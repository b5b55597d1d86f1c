/*
 * What an attempt's journal holds: all that another agent needs to go on. That is the report so
 * far, the retry's state, the owner and the job's files, but none of its secrets.
 */
#pragma once

#include "agent/job.h"
#include "common/safe_file.h"

/* A failure is logged, and the attempt goes on without. */
void journal_save(struct job *job, enum durability durability);

/* Takes up the journal that this process has claimed. False if it is missing, or cannot be read. */
bool journal_load(struct job *job, struct journal_key key);

/* Takes up a job that began under release 78b9f87 or earlier, whose plugin kept a file in /run. */
bool journal_load_state_file(struct job *job);

void journal_remove(struct job *job);
