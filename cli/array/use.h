/* An array's use against what it asked for, and the sizes to ask for when it is run again. */
#pragma once

#include "cli/attempts.h"
#include "rules/array/tasks.h"

void print_use(int64_t array_id, const struct tasks *tasks);

/* Each is "" if there is nothing worth saying. */
struct array_advice {
    struct ask_text for_all;
    struct ask_text ladder;
};

struct array_advice array_advice_for(const struct attempt *latest, const struct tasks *tasks);
