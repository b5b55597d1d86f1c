/* Reports that the daemon could not take at once wait here, a JSON file each. */
#pragma once

#include "common/records/report.h"

/* The file is whole and on disk, or absent. */
bool spool_put(const char *folder, const struct report *report, struct error *error);

enum spool_outcome {
    SPOOL_TAKEN,    /* the file is removed */
    SPOOL_UNUSABLE, /* the file is kept as NAME.bad */
    SPOOL_LATER,    /* the file stays, and the pass ends */
};

/* report is NULL if the file is not JSON. */
typedef enum spool_outcome (*spool_consumer)(const char *path, const json_t *report, void *context);

/* Offers up to `most` files. True if there may be more to take right away. */
bool spool_drain(const char *folder, size_t most, spool_consumer consume, void *context);

int64_t spool_count(const char *folder);
