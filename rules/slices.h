/* A long job runs in slices, each from the checkpoint of the one before. Pure. */
#pragma once

#include "common/records/evidence.h"

/* This many slices in a row with no new checkpoint end the job. */
#define IDLE_SLICES_MAX 2

enum progress {
    PROGRESS_NOT_ASKED, /* it has no --retry-from */
    PROGRESS_UNSEEN,    /* the path could not be looked at */
    PROGRESS_NO_FILE,
    PROGRESS_NONE,
    PROGRESS_STARTED_OVER, /* it wrote without reading, and got no further than before */
    PROGRESS_MADE
};

enum progress progress_of(const struct evidence *attempt);

/* A new checkpoint does, unless the failure may have cut it off. */
bool gives_retries_back(const struct evidence *attempt);

/* The slices in a row, up to this one, that made no progress. */
int64_t idle_slices(const struct evidence *attempt);

/* Was it put back in the queue as a planned slice? */
bool is_resumed(const struct evidence *attempt);

/* When its checkpoint last changed, on the wall clock; UNSET if there is none. */
int64_t checkpoint_time_ms(const struct evidence *attempt);

/* Of an attempt that did not finish: the part of its run that the next need not do again. */
int64_t saved_seconds(const struct evidence *attempt);

/* Was it ended for a snapshot, from which the next attempt is to go on? */
bool is_saved(const struct evidence *attempt);
