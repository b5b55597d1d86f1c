/* The part of NVML's binary interface that we use. tests/tools/nvml.bats holds it against nvml.h.
 */
#pragma once

enum {
    GPU_SUCCESS = 0,
    GPU_IS_LOST = 15,
    GPU_UNCORRECTED_ERRORS = 1,
    GPU_VOLATILE_COUNTER = 0,
    GPU_MIG_ENABLED = 1,
    GPU_MEMORY_VERSION = 2 << 24 | 40 /* the struct's version and size */
};

struct nvml_pci {
    char old_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct nvml_utilization {
    unsigned gpu, memory;
};

/* The first version counts the driver's own reserve as used. */
struct nvml_memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

/* Our name for each function, NVML's, and its parameters. */
#define NVML_FUNCTIONS(X)                                                      \
    X(init, nvmlInit_v2, (void))                                               \
    X(count, nvmlDeviceGetCount_v2, (unsigned *))                              \
    X(handle, nvmlDeviceGetHandleByIndex_v2, (unsigned, void **))              \
    X(name, nvmlDeviceGetName, (void *, char *, unsigned))                     \
    X(uuid, nvmlDeviceGetUUID, (void *, char *, unsigned))                     \
    X(pci, nvmlDeviceGetPciInfo_v3, (void *, struct nvml_pci *))               \
    X(minor, nvmlDeviceGetMinorNumber, (void *, unsigned *))                   \
    X(mig, nvmlDeviceGetMigMode, (void *, unsigned *, unsigned *))             \
    X(use, nvmlDeviceGetUtilizationRates, (void *, struct nvml_utilization *)) \
    X(memory, nvmlDeviceGetMemoryInfo_v2, (void *, struct nvml_memory *))      \
    X(errors, nvmlDeviceGetTotalEccErrors, (void *, int, int, unsigned long long *))
