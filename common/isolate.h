/*
 * Runs work in a child process that is killed at a deadline. It is for whatever can hang (a file
 * system, the controller), can exit (libslurm), or must have no more power than a job's owner.
 */
#pragma once

#include "common/owner.h"
#include "common/units.h"

struct isolation {
    const char *what; /* for errors: "the controller" */
    int64_t timeout_ms;
    const struct owner *owner; /* whose identity to take; NULL keeps ours */
    int kept_fd;               /* the one descriptor that an owner's child inherits; 0 for none */
};

/* Gives the calling process that identity, with no way back to root. */
bool become_owner(const struct owner *owner, struct error *error);

typedef bool (*isolated_work)(void *data, struct error *error);

/* The work's changes to the size bytes at data come back only if it succeeds. */
bool isolate(struct isolation how, isolated_work work, void *data, size_t size,
             struct error *error);

/* The same in two halves, for a caller that has other things to do meanwhile. All zeros is none. */
struct isolated_child {
    pid_t pid;
    int end_of_life;
    int64_t deadline_ms;
    struct isolation how;
    struct child_outcome *outcome;
    size_t size;
};

bool isolate_start(struct isolation how, isolated_work work, const void *data, size_t size,
                   struct isolated_child *child, struct error *error);

/* Has it ended, or is its time up? Then isolate_finish() does not wait. */
bool isolate_is_over(const struct isolated_child *child);

bool isolate_finish(struct isolated_child *child, void *data, struct error *error);
