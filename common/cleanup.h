/* Scope-bound resources, and the few macros that every module wants. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define AUTO_FREE __attribute__((cleanup(cleanup_memory)))
#define AUTO_CLOSE __attribute__((cleanup(cleanup_fd)))
#define AUTO_FCLOSE __attribute__((cleanup(cleanup_stream)))

static inline void cleanup_memory(void *pointer)
{
    free(*(void **)pointer);
}

static inline void cleanup_fd(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline void cleanup_stream(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}
