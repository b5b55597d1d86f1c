/* The lines that `retryd check` prints. */
#pragma once

#include "common/units.h"

#define CHECK_DEADLINE_MS (5 * SECOND_MS)

enum finding {
    FINE,
    NOTE,
    FAULT
};

void found(enum finding finding, const char *format, ...) PRINTF_LIKE(2);
int findings_count_faults(void);
