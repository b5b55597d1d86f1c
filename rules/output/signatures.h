/* Telling what one line of a job's output is, by the signatures of the site and our own. Pure. */
#pragma once

#include "common/records/output.h"

#include <regex.h>

/*
 * This comes with each kill by Slurm's polling. But slurmd also sends it when a job's steps
 * together pass the limit that it remembers, which may be an earlier attempt's. Before Slurm 26.05,
 * nothing is then killed.
 */
#define SLURM_MEMORY_NOTICE "Exceeded job memory limit"

/* The signatures end with one that has no pattern. Each is compiled when it is first needed. */
struct matcher {
    struct signature signatures[SIGNATURES_MAX + 1];
    regex_t *compiled[SIGNATURES_MAX];
};

/* The first signature that matches, or NULL. The text is the output that the line is from. */
const struct signature *matcher_find(struct matcher *matcher, const char *line, const char *text);

/* Does any of that kind match? Those from OUTPUT_FATAL on are found only in this way. */
bool matcher_marks(struct matcher *matcher, enum output_kind mark, const char *line);

/* The text of the pattern's first group. False if the line does not match. */
bool pattern_capture(const char *pattern, const char *line, char *text, size_t size);

/* The size that a line names, or UNSET. */
int64_t size_named_kb(const char *line);
