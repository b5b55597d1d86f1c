/* An attempt's life in its agent: what each call means, and what is due when. */
#pragma once

#include "agent/call.h"
#include "agent/job.h"

/* Before the first call is served: goes on from the journal of an agent that has died, if any. */
void attempt_adopt(struct job *job, struct call *first);

/*
 * The same with no call, for a journal that no hook will come for. False if nothing is left to do.
 */
bool attempt_recover(struct job *job, struct journal_key key);

/* Takes the call, and answers it now or later. */
void attempt_serve(struct job *job, struct call *call);

/* Does all that is due. Returns the steady time at which more is. */
int64_t attempt_tick(struct job *job);
