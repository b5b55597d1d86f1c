/* --start-rate: its grammar. Pure. */
#pragma once

#include "common/units.h"

#define POOL_NAME_SIZE 64
#define LONGEST_INTERVAL_US (HOUR_MS * 1000)

struct rate_option {
    int64_t interval_us; /* between two starts; 0 is off */
    char pool[POOL_NAME_SIZE];
};

bool rate_option_parse(const char *text, struct rate_option *rate, struct error *error);
