#include "agent/gpu/nvml.h"

#include "agent/gpu/nvml_types.h"

#include <dlfcn.h>
#include <stdio.h>

#define LIBRARY "libnvidia-ml.so.1"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define DECLARE(member, symbol, parameters) int(*member) parameters;
#define LOOK_UP(member, symbol, parameters) {#symbol, (void **)&nvml.member},

static struct {
    NVML_FUNCTIONS(DECLARE)
} nvml;

bool nvml_load(struct error *error)
{
    const struct {
        const char *symbol;
        void **function;
    } functions[] = {NVML_FUNCTIONS(LOOK_UP)};
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        return FAIL(error, "%s", dlerror());
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++)
        if (!(*functions[i].function = dlsym(library, functions[i].symbol)))
            return FAIL(error, LIBRARY " lacks %s: it needs driver 510 or later",
                        functions[i].symbol);
    return true;
}

bool nvml_start(int64_t *count, struct error *error)
{
    unsigned found = 0;
    int status = nvml.init();
    if (status == GPU_SUCCESS)
        status = nvml.count(&found);
    *count = found;
    return status == GPU_SUCCESS || FAIL(error, "NVML does not start: its error is %d", status);
}

int nvml_minor(int index)
{
    void *gpu;
    unsigned number;
    return nvml.handle((unsigned)index, &gpu) == GPU_SUCCESS &&
                   (nvml.minor)(gpu, &number) == GPU_SUCCESS
               ? (int)number
               : -1;
}

bool nvml_identify(int index, struct gpu_identity *identity)
{
    void *gpu;
    struct nvml_pci pci;
    *identity = (struct gpu_identity){""};
    if (nvml.handle((unsigned)index, &gpu) != GPU_SUCCESS || nvml.pci(gpu, &pci) != GPU_SUCCESS)
        return false;
    snprintf(identity->bus, sizeof identity->bus, "%04x:%02x:%02x", pci.domain, pci.bus & 0xff,
             pci.device & 0xff);
    nvml.name(gpu, identity->model, sizeof identity->model);
    nvml.uuid(gpu, identity->uuid, sizeof identity->uuid);
    return true;
}

static bool has_answered(int status, struct gpu_reading *reading)
{
    reading->is_lost |= status == GPU_IS_LOST;
    return status == GPU_SUCCESS;
}

struct gpu_reading nvml_read(int index)
{
    struct gpu_reading reading = {false, false, UNSET, UNSET, UNSET, UNSET};
    void *gpu;
    unsigned mode;
    unsigned pending_mode;
    struct nvml_utilization use;
    struct nvml_memory memory = {GPU_MEMORY_VERSION};
    unsigned long long errors;
    if (!has_answered(nvml.handle((unsigned)index, &gpu), &reading))
        return reading;
    if (has_answered(nvml.mig(gpu, &mode, &pending_mode), &reading))
        reading.is_divided = mode == GPU_MIG_ENABLED;
    if (has_answered(nvml.use(gpu, &use), &reading))
        reading.percent = min64(100, use.gpu);
    if (has_answered(nvml.memory(gpu, &memory), &reading)) {
        reading.used_mb = (int64_t)(memory.used / MIB);
        reading.total_mb = (int64_t)(memory.total / MIB);
    }
    if (has_answered(nvml.errors(gpu, GPU_UNCORRECTED_ERRORS, GPU_VOLATILE_COUNTER, &errors),
                     &reading))
        reading.uncorrectable_errors = (int64_t)(errors % INT64_MAX);
    return reading;
}
