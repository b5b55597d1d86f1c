/*
 * The time that one of Slurm's callbacks may take. All of its waits share one deadline: 20 s, or a
 * third of the site's timeout for that moment, after which Slurm would drain the node.
 */
#pragma once

#include <stdint.h>

void hook_begin_in_step(void);
void hook_begin_in_epilog(void);

/* In slurmd, as it starts: leaves the epilog's timeout where the epilog can read it. */
void hook_begin_in_slurmd(void);

/* The steady time at which a wait of at most that length must end. */
int64_t hook_deadline_ms(int64_t longest_ms);

#define HOOK_LONGEST_MS INT64_C(20000)
