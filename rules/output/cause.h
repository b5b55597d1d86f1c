/* Ranks the blocks of a job's output, and quotes the one that says why it failed. Pure. */
#pragma once

#include "rules/output/signatures.h"

/* What is known of the job besides its output. */
struct cause_clues {
    const int64_t *usual; /* the sketch of its last success */
    bool may_lose_peers;  /* it has several nodes, or was cancelled */
    bool has_killed_step;
    bool ended_at_notice; /* of Slurm's about memory, if there is one */
};

/* A block that ranks this high leaves no need to look in another file. */
#define RANK_OF_CAUSE 50

/* Searches the end of some output, and returns the winner's rank: 0 if it has no lines. Alters it.
 */
int cause_find(char *text, struct matcher *matcher, struct cause_clues clues,
               struct job_output *output);

/* For a job that exited 0: does an error that is fatal-at-end win, with no work after it? */
bool cause_ends_output(const char *text, struct matcher *matcher);
