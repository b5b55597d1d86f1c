/*
 * A stand-in for NVIDIA's libnvidia-ml.so.1. Its two GPUs are files in /run/gpus, which a job or a
 * test writes: N.percent, N.mb and N.errors hold numbers, N.lost exists if it is lost, and no call
 * returns while a file named hang exists. N is that of /dev/nvidiaN, and NVML has them in reverse.
 */
#include "agent/gpu/nvml_types.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FOLDER "/run/gpus/"
#define COUNT 2
#define INVALID_ARGUMENT 2

#define DECLARE(member, symbol, parameters) int symbol parameters;
NVML_FUNCTIONS(DECLARE)

static unsigned minors[COUNT] = {1, 0};

static unsigned read_number(const void *gpu, const char *name)
{
    char text[64];
    snprintf(text, sizeof text, FOLDER "%u.%s", *(const unsigned *)gpu, name);
    FILE *stream = fopen(text, "re");
    if (!stream)
        return 0;
    unsigned number = fgets(text, sizeof text, stream) ? (unsigned)strtoul(text, NULL, 10) : 0;
    fclose(stream);
    return number;
}

static int answer(const void *gpu)
{
    while (access(FOLDER "hang", F_OK) == 0)
        usleep(100000);
    return gpu && read_number(gpu, "lost") ? GPU_IS_LOST : GPU_SUCCESS;
}

int nvmlInit_v2(void)
{
    return answer(NULL);
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = COUNT;
    return answer(NULL);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **gpu)
{
    if (index >= COUNT)
        return INVALID_ARGUMENT;
    *gpu = &minors[index];
    return answer(*gpu);
}

int nvmlDeviceGetName(void *gpu, char *name, unsigned size)
{
    snprintf(name, size, "Stand-in GPU");
    return answer(gpu);
}

int nvmlDeviceGetUUID(void *gpu, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-stand-in-%u", *(unsigned *)gpu);
    return answer(gpu);
}

int nvmlDeviceGetPciInfo_v3(void *gpu, struct nvml_pci *pci)
{
    *pci = (struct nvml_pci){.bus = 0x3b + *(unsigned *)gpu};
    return answer(gpu);
}

int nvmlDeviceGetMinorNumber(void *gpu, unsigned *number)
{
    *number = *(unsigned *)gpu;
    return answer(gpu);
}

int nvmlDeviceGetMigMode(void *gpu, unsigned *mode, unsigned *pending_mode)
{
    *mode = *pending_mode = read_number(gpu, "mig");
    return answer(gpu);
}

int nvmlDeviceGetUtilizationRates(void *gpu, struct nvml_utilization *use)
{
    *use = (struct nvml_utilization){read_number(gpu, "percent")};
    return answer(gpu);
}

int nvmlDeviceGetMemoryInfo_v2(void *gpu, struct nvml_memory *memory)
{
    if (memory->version != GPU_MEMORY_VERSION)
        return INVALID_ARGUMENT;
    memory->total = UINT64_C(16) << 30;
    memory->used = (uint64_t)read_number(gpu, "mb") << 20;
    return answer(gpu);
}

int nvmlDeviceGetTotalEccErrors(void *gpu, int type, int counter, unsigned long long *errors)
{
    *errors = read_number(gpu, "errors");
    return type == GPU_UNCORRECTED_ERRORS && counter == GPU_VOLATILE_COUNTER ? answer(gpu)
                                                                             : INVALID_ARGUMENT;
}
