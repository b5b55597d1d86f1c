/*
 * NVIDIA's management library, loaded at run time. A sick driver never returns from these calls, so
 * only a process that nothing waits for may make them. This file needs nothing but the C library.
 */
#pragma once

#include "common/units.h"

struct gpu_identity {
    char model[96];
    char uuid[96];
    char bus[16]; /* as the kernel's log has it: 0000:3b:00 */
};

/* What the GPU does not report is UNSET. */
struct gpu_reading {
    bool is_lost;
    bool is_divided; /* by MIG */
    int64_t percent; /* of the last second or less, in which a kernel was running */
    int64_t used_mb;
    int64_t total_mb;
    int64_t uncorrectable_errors; /* since the driver was loaded */
};

/* Asks nothing of the driver. */
bool nvml_load(struct error *error);

/* GPUs are numbered from 0, in the order of the PCI bus. */
bool nvml_start(int64_t *count, struct error *error);

/* N of its device file, /dev/nvidiaN. -1 if it does not say. */
int nvml_minor(int index);

bool nvml_identify(int index, struct gpu_identity *identity);
struct gpu_reading nvml_read(int index);
