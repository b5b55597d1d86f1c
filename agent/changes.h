/*
 * Sends a retry's change, the one request that is made in the owner's name. One user's changes are
 * spaced out across the cluster, and tasks of an array that need the same change share a request.
 */
#pragma once

#include "agent/job.h"

/* Sets job->begin_ms and job->sent_change if it succeeds. */
struct step_result changes_send(struct job *job);
