/*
 * Tells a job that loads its checkpoint from one that starts over, though both write a new one; and
 * a list of results that it reads and adds to from a log that it only adds to. inotify shows a read
 * on this node, on any file system. Where it cannot, the job counts as reading.
 */
#pragma once

#include "agent/job.h"
#include "agent/listing.h"

#define FIRST_READ_FILES_MAX 1024

/* Answers the caller, and returns once there is no more to learn, or at the job's end. */
void first_read_await(struct job *job);

/* Ask before reading the checkpoint, as our own read ends that wait too. */
bool first_read_is_missing(int64_t job_id);

/* Has the request skip the text files that the job wrote to before it had read them. */
void first_read_add_logs(int64_t job_id, struct listing_request *request);
