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

typedef bool (*isolated_work)(void *data, struct error *error);

/* The work's changes to the size bytes at data come back only if it succeeds. */
bool isolate(struct isolation how, isolated_work work, void *data, size_t size,
             struct error *error);
