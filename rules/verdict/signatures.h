/* What programs print as they fail: telling what one line of a job's output is. Pure. */
#pragma once

#include "common/records/output.h"

#include <regex.h>

#define SIGNATURES_MAX 256

/*
 * This comes with each kill by Slurm's polling. But slurmd also sends it when a job's steps
 * together pass the limit that it remembers, which may be an earlier attempt's. Before Slurm 26.05,
 * nothing is then killed.
 */
#define SLURM_MEMORY_NOTICE "Exceeded job memory limit"

/* For each line, the first that matches counts. They end with an entry that has no pattern. */
extern const struct signature known_signatures[];
/* Of a program that has certainly died. A job that succeeds is searched only for these. */
extern const struct signature crash_signatures[];

/* All zeros is one with no signatures. */
struct matcher {
    size_t count;
    const struct signature *signatures[SIGNATURES_MAX];
    regex_t compiled[SIGNATURES_MAX];
};

void matcher_add(struct matcher *matcher, const struct signature *table);
void matcher_free(struct matcher *matcher);

/* earlier is the output before the line. NULL if no signature matches. */
const struct signature *matcher_find(const struct matcher *matcher, const char *line,
                                     const char *earlier);

/* The text of the pattern's first group. False if the line does not match. */
bool pattern_capture(const char *pattern, const char *line, char *text, size_t size);

/* The size that a line names, or UNSET. */
int64_t size_named_kb(const char *line);
