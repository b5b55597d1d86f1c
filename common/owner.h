/* A job's owner, as Slurm names them to the node. */
#pragma once

#include <stdint.h>

struct owner {
    int64_t uid;
    int64_t gid;
    int64_t groups[1024]; /* UNSET ends them */
};
