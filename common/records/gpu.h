/*
 * What became of the job's GPUs on its node. The plugin says which they are, and agent/gpu/ writes
 * the rest. Times of day are on the wall clock.
 */
#pragma once

#include "common/records/identity.h"

/* On one node. */
#define GPUS_MAX 48
#define GPU_NAME_SIZE 192
/* A GPU that ran kernels for less of the time than this was idle. */
#define GPU_IDLE_PERCENT 5

enum gpu_fault {
    GPU_FAULT_NONE,
    GPU_FAULT_SILENT, /* the driver stopped answering */
    GPU_FAULT_ECC,    /* its count of uncorrectable errors rose */
    GPU_FAULT_LOST,
    GPU_FAULT_XID, /* one that no program can cause */
    GPU_FAULT_COUNT
};

extern const char *const gpu_fault_names[GPU_FAULT_COUNT];

struct gpu_usage {
    int64_t held; /* a bit for each of Slurm's GPU indexes */
    char model[96];
    int64_t sampled_ms;   /* for how long they were sampled */
    int64_t busy_ms;      /* of that, summed over them */
    int64_t idle_count;   /* of GPUs */
    int64_t peak_mb;      /* of the fullest */
    int64_t total_mb;     /* that it has */
    int64_t worked_ms;    /* when one was last busy */
    int64_t answered_ms;  /* when the driver last answered for all, or was first asked */
    int64_t log_position; /* the number of the last record of the kernel's log that was read */
    int64_t other_xid;    /* the first that accuses no node */

    /* The first fault, or the first Xid if it names one later. */
    enum gpu_fault fault;
    int64_t fault_xid;
    int64_t fault_ms;
    char fault_gpu[GPU_NAME_SIZE];
    char fault_node[NODE_NAME_SIZE]; /* if it is not this one */
};

static inline bool gpu_is_held(const struct gpu_usage *gpu, int index)
{
    return gpu->held > 0 && (gpu->held >> index & 1);
}

/* Each is UNSET if the job had no GPU, or if none was sampled. */
int64_t gpu_count(const struct gpu_usage *gpu);
int64_t gpu_percent(const struct gpu_usage *gpu);
