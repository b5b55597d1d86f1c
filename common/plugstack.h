/* Finds our line in Slurm's plugstack.conf, or in a file that it includes. */
#pragma once

#include "common/error.h"
#include "common/site.h"

#include <limits.h>

#define PLUGIN_FILE "spank_retryd.so"

struct plugstack_line {
    int count;                 /* how many lines name the plugin; the rest describes the last */
    char place[PATH_MAX + 16]; /* FILE:LINE, or FILE if no line does */
    bool is_required;
    char plugin[PATH_MAX];
    char arguments[SITE_LINE_SIZE];
    char stray[PATH_MAX + 128]; /* FILE:LINE and the word, if a line begins with a setting */
};

/*
 * Slurm's get_extra_conf_path(): where one of its files is. On a configless submit host that is a
 * descriptor of the calling process. The result is Slurm's to free.
 */
typedef char *(*conf_locator)(char *name);
/* NOLINTNEXTLINE(readability-redundant-declaration): Slurm exports it, and has no header for it */
extern char *slurm_get_extra_conf_path(char *name) __attribute__((weak));

/* locate may be NULL. Fails only if the first file cannot be read. */
bool plugstack_find(const char *path, conf_locator locate, struct plugstack_line *found,
                    struct error *error);
