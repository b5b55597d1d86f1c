/* Finds our line in Slurm's plugstack.conf, or in a file that it includes. */
#pragma once

#include "common/error.h"

#include <limits.h>

#define PLUGIN_FILE "spank_retryd.so"

struct plugstack_line {
    int count;                 /* how many lines name the plugin; the rest describes the last */
    char place[PATH_MAX + 16]; /* FILE:LINE */
    bool is_required;
    char plugin[PATH_MAX];
    char arguments[4096];
};

/* Fails only if the first file cannot be read. */
bool plugstack_find(const char *path, struct plugstack_line *found, struct error *error);
