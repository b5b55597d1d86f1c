/* Asks the hub for a time that is an interval away from all others of one user's pool. */
#pragma once

#include "common/fields.h"
#include "common/options/rate.h"

struct slot_request {
    int64_t uid;
    int64_t job_id;
    char pool[POOL_NAME_SIZE];
    int64_t interval_us;
    int64_t longest_wait_ms;
};

extern const struct field slot_request_fields[];
