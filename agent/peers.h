/*
 * What a job's agent tells the rest of the cluster, and asks of it, through the daemon and the hub.
 */
#pragma once

#include "agent/job.h"

/* A shorter job costs the daemon one write, not two. */
#define ANNOUNCE_AT_AGE_MS 200
#define SHARES_PER_STALL_LIMIT 4

/* A duty: tells the daemon how the script is doing, for `retryd why`, and in case the node dies. */
int64_t peers_tick(struct job *job);

/* On a node without the script: gives the hub what it has seen. False unless the hub has it. */
bool peers_share(struct job *job);

/* Adds to the report the other nodes' evidence, and the node that died if one did. */
void peers_gather(struct job *job);

/*
 * For a script's node that is idle. True only if every node that runs a step has vouched for that.
 */
bool peers_have_stalled(struct job *job, int64_t limit_ms);
