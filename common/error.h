/* The one way to fail: return false (or NULL, or -1) and leave a sentence in the caller's error. */
#pragma once

#include "common/cleanup.h"

#include <stdbool.h>

struct error {
    char text[512];
};

/* The format may use %m, and the arguments may point into the error itself. */
void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
