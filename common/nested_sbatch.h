/*
 * How an agent learns that its job has submitted another. The controller keeps no record of that,
 * so sbatch sends an empty datagram to a socket that is named for the job in which it runs.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In sbatch. It never waits. */
void nested_sbatch_tell(int64_t job_id);

/* In the agent. -1 if the name is taken. */
int nested_sbatch_listen(int64_t job_id);

/* Has one come from that user since the last call? */
bool nested_sbatch_was_told(int fd, int64_t uid);
