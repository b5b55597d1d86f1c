/* The end of an attempt: its report, its retry, and the last lines of its stderr. */
#pragma once

#include "agent/call.h"
#include "agent/job.h"

/* The script, or a bare srun's step, has ended. Takes the call, which waits for all of the rest. */
void ending_close(struct job *job, struct call **call);

/* For any other end: in the epilog, in a recovery, or on the hub for a dead node. */
void ending_begin(struct job *job);

/*
 * The one way in which an attempt is completed. It goes on from wherever it, or an earlier agent,
 * stopped. False if the controller is silent: call it again at job->due.controller_ms.
 */
bool ending_complete(struct job *job);
