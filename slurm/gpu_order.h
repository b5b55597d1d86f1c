/* Which device each of Slurm's GPU numbers stands for on a node, as gres.conf decides it. */
#pragma once

#include "common/records/gpu.h"

struct gpu_order {
    bool is_nvmls; /* Slurm has asked NVML for its order, and there are no minors */
    int count;
    int minors[GPUS_MAX]; /* N of /dev/nvidiaN */
};

/* Asks nothing of the driver. */
bool gpu_order_read(const char *node, struct gpu_order *order, struct error *error);
