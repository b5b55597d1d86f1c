/* A job on several nodes. The others tell the hub what they see, and the script's node asks it. */
#pragma once

#include "agent/job.h"

/* False unless the hub has this node's record. */
bool peers_share(struct job *job);

/* Adds to the report the others' evidence, and the node that died if one did. */
void peers_gather(struct job *job);

/* Answers that the job has stalled only if every node that runs a step has vouched for that. */
void peers_judge_stall(struct job *job);
