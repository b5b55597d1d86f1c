/* --yields: the paths that a batch job has said it will make. */
#pragma once

#include "agent/job.h"
#include "rules/files/touched.h"

/* Before the script starts: notes how they stand. */
void yields_begin(struct job *job);

/* After it has exited 0: sets the report's lack. If they cannot be looked at, there is none. */
void yields_check(struct job *job);

/* In the owner's child: adds what the attempt has written there, as half-written. */
void yields_claim(const struct job *job, GTree *files);
