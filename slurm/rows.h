/* Brings a table of any length back from the child that asked the controller for it. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* All zeros is an empty one. */
struct rows {
    void *data;
    size_t count;
    size_t bytes;
    int64_t age_ms;
};

struct rows_source {
    /* In the child: writes each row to the stream with fwrite(). */
    bool (*list)(const void *argument, FILE *stream, struct error *error);
    const void *argument;
    size_t row_size;
    /* If not NULL, root keeps the table under this name, and all of a node's agents share it. */
    const char *cache_name;
    int64_t max_age_ms;
};

/* Replaces what the rows held. */
bool rows_read(const struct rows_source *source, struct rows *rows, struct error *error);
void rows_free(struct rows *rows);
