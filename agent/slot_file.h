/* Spaces out something that several of a host's agents do. */
#pragma once

#include "common/records/identity.h"

struct slot {
    int64_t wait_ms;
    int64_t other_job_id; /* that has the slot before, if that is of another submission; or UNSET */
};

/* Books the next free slot of the series in that file. */
struct slot slot_file_book(const char *path, int64_t interval_ms, const struct job_identity *job);
