/* The agent's side of our kernel programs: the witness, and the guard of --mem-guard=auto. */
#pragma once

#include "bpf/witness_map.h"
#include "common/step_plan.h"

#include <sys/types.h>

#include <linux/bpf.h>

/* A descriptor of a map that is pinned there, or -1. */
int witness_open_map(const char *path);

/* Looks up, updates or deletes an entry of a map. */
bool witness_call(enum bpf_cmd command, int fd, const void *key, const void *value, __u64 flags);

/* Adds the entry of a step, unless it may have one. Returns a descriptor for the rest, or -1. */
int witness_enrol(pid_t stepd, int64_t job_id, const struct guard *guard, bool tracks_files,
                  bool may_exist);

/* Has a task and all its descendants watched, and guarded if the entry has caps. */
bool witness_add_task(int fd, pid_t stepd, pid_t task);

bool witness_read(int fd, pid_t stepd, const struct step_plan *plan, struct witness_entry *entry);

void witness_lift_caps(int fd, pid_t stepd);

void witness_leave(int fd, pid_t stepd);

/* In the job's epilog. */
void witness_forget_job(int64_t job_id);
