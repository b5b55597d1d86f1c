/* Spaces out something that several of a host's agents do. */
#pragma once

#include <stdint.h>

/* Books the next free slot of the series in that file, and returns the wait for it. */
int64_t slot_file_book(const char *path, int64_t interval_ms);
