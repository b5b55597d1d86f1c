/* What a stopped job is made of, and whether a snapshot would hold all of it. */
#pragma once

#include "agent/job.h"
#include "agent/step/processes.h"

struct inventory {
    pid_t outer_root_pid; /* the script's process */
    pid_t root_pid;       /* the same, as it is known in its own namespace */
    char script[64];      /* CRIU's name for Slurm's copy of the script; "" if that is not open */
    GTree *open_files;
    int64_t memory_kb; /* a page that forked processes share is saved for each */
};

/* As root. It asks nothing of a file server. */
bool inventory_take(const struct job *job, const struct pid_list *processes,
                    struct inventory *inventory, struct error *error);

/*
 * As the owner, where the kernel keeps no record: takes whatever its owner has written since then
 * in the node's folders for temporary files to be the job's.
 */
void inventory_add_temporary(const struct inventory *inventory, int64_t since_ms, GTree *touched);

/*
 * As the owner: lists the files that must be as they are now when the job goes on, and sets the
 * sizes of those that it has touched. The caller owns the list.
 */
json_t *inventory_expect(const struct inventory *inventory, GTree *touched);
