/*
 * The checkpoint of --retry-from, and the files that --stall-limit goes by. A child looks at them
 * as the job's owner, so a file system that hangs holds up nothing else.
 */
#pragma once

#include "agent/job.h"

/* Before the script starts. Takes the first look at the checkpoint, and answers with it. */
void checkpoint_begin(struct job *job, int64_t still_limit_ms, bool is_first_agent);

/* A duty. Keeps the usage's checkpoint_ms and progress_ms up to date. */
int64_t checkpoint_tick(struct job *job);

/* For how long nothing that --stall-limit watches is known to have changed. */
int64_t checkpoint_still_ms(const struct job *job, bool is_paused);

/* As it is judged. Sets the report's last listing. */
void checkpoint_end(struct job *job);
