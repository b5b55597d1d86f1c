/* Learns from a batch job's output how far it has got, and from its folder where it saves. */
#pragma once

#include "agent/job.h"

/* Reads what the script has written since the last look, and sets job->live.usage. */
void progress_look(struct job *job);

/* Looks before each announcement, which takes the result to `retryd why`. */
int64_t progress_tick(struct job *job);

/* For a job with no --retry-from that ran out of time: sets report.checkpoint.likely_path. */
void progress_find_checkpoint(struct job *job);
