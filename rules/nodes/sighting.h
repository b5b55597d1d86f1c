/* What one attempt shows about its nodes. Pure. */
#pragma once

#include "common/records/report.h"
#include "rules/verdict/gpu_rules.h"

enum symptom {
    SYMPTOM_NONE,    /* it succeeded */
    SYMPTOM_FAILURE, /* as any buggy program fails */
    SYMPTOM_STALL,
    SYMPTOM_PROLOG,       /* Slurm took it back before its script began */
    SYMPTOM_NODE,         /* the node went down, or ran out of memory */
    SYMPTOM_GPU_UNUSABLE, /* says its output; it counts only once the job succeeds elsewhere */
    SYMPTOM_GPU_SAID,     /* its output says that a GPU failed */
    SYMPTOM_GPU_SEEN,     /* the driver says so, and the GPU may serve the next job */
    SYMPTOM_GPU_BROKEN,
    SYMPTOM_COUNT
};

struct sighting {
    enum symptom symptom;
    int64_t uid;
    int64_t job_id;
    struct label job; /* as users name it; needed only of a failure */
    uint64_t name_hash;
    uint64_t size_hash; /* equal for equal requests; 0 where no other attempt is to be compared */
    int64_t start_ms;
    int64_t end_ms;
    char node[NODE_NAME_SIZE]; /* "" if it could be any of the job's */
    struct gpu_fault_text gpu;
};

uint64_t sighting_hash(uint64_t state, const char *text);

/* False for an attempt that shows nothing, such as one that ran out of time or was cancelled. */
bool sighting_of(const struct report *report, const struct verdict *verdict,
                 struct sighting *sighting);
