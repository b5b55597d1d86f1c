/*
 * The two processes that stand between Slurm and a restored script, and what they send each other.
 * The task sends an order, and then each signal that it gets, as an int. The init answers with a
 * struct error, whose text is "" if the job runs again, and in the end with its wait status.
 */
#pragma once

#include "common/owner.h"
#include "common/snapshot_folder.h"

struct restore_order {
    struct snapshot_state state;
    char folder[PATH_MAX];
    char script[PATH_MAX];
};

/* Each returns the exit code. */
int run_as_task(int socket_fd, int page_fd, const char *folder, const char *script);
int run_as_init(int socket_fd, const struct owner *owner);

/* Blocks every signal, and returns a descriptor from which to read them. */
int take_signals(void);
