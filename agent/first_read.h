/*
 * Tells a job that loads its checkpoint from one that starts over, though both write a new one; and
 * a list of results that it reads and adds to from a log that it only adds to. inotify shows a read
 * on this node, on any file system. Where it cannot, the job counts as reading.
 */
#pragma once

#include "agent/listing.h"
#include "common/step_plan.h"

#define FIRST_READ_FILES_MAX 1024
#define FIRST_READ_POLL_MS 250

struct first_read;

/* Watches the checkpoint's files. NULL, which is fine for the others, if it cannot. */
struct first_read *first_read_begin(const struct job_files *files, struct error *error);

/* False once there is no more to learn. */
bool first_read_follow(struct first_read *reads);

/*
 * Before we read the checkpoint ourselves. True if the job has not. Has the request skip the text
 * files that the job wrote to before it had read them.
 */
bool first_read_end(struct first_read *reads, struct listing_request *request);
