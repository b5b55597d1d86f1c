/* What sbatch asks retryd-size for --auto-size or of its retries, and what it is told. */
#pragma once

#include "common/options/job_key.h"
#include "common/records/identity.h"
#include "common/records/request.h"

/* After this, the script's own sizes hold. */
#define SIZE_DEADLINE_MS 500

struct size_request {
    char retries[3072]; /* if set, it only asks whether the places in these options exist */
    char key[JOB_KEY_SIZE];
    char name[JOB_NAME_SIZE];
    char account[128];
    struct place place;
    int64_t sizes[RESOURCE_COUNT]; /* 1 for each that is to be chosen */
    int64_t own[RESOURCE_COUNT];   /* the script's, as --mem, --time and --cpus-per-task */
    int64_t own_mem_per_cpu_mb;
    int64_t site_max[RESOURCE_COUNT]; /* 0 where there is none */
};

struct size_answer {
    int64_t amounts[RESOURCE_COUNT]; /* above 0 for each that is to be set */
    int64_t mem_per_cpu_mb;          /* above 0 if memory is to be set that way */
    char message[512];
};

extern const struct field size_request_fields[];
extern const struct field size_answer_fields[];
