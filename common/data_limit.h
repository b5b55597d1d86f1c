/* The soft RLIMIT_DATA by which --mem-guard=auto guards a process without the kernel's help. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Is this limit ours to move? One that is below the cap, or is the hard limit, is the job's own. */
bool data_limit_is_ours(uint64_t soft_bytes, uint64_t hard_bytes, int64_t cap_mb);

/*
 * Sets it, if it is ours; UNSET lifts it. False if that is not permitted: it takes
 * CAP_SYS_RESOURCE, or being the process's owner.
 */
bool data_limit_move(pid_t pid, int64_t cap_mb, int64_t limit_mb);

/*
 * A client must tell our cap from a limit that the user set, even in an emptied environment. So
 * the cap is also stored in a limit that Linux does not enforce and Slurm does not propagate.
 */
#define MARK_RESOURCE RLIMIT_LOCKS

/* Gives a process that has that hard cap, under ulimit or vmem, the caller's own limit instead. */
bool hard_cap_lift(pid_t pid, int resource, int64_t cap_mb);
