/* Whether an array's tasks held each other up as they started, and a safe start rate. Pure. */
#pragma once

#include "rules/array/tasks.h"

struct stampede {
    int64_t slow_tasks; /* 0 if there was none */
    int64_t wait_ms;    /* the median */
    double per_second;
};

struct stampede stampede_of(const struct tasks *tasks);
