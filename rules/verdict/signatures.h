/* What programs print as they fail, and finding the line of a job's output that says most. Pure. */
#pragma once

#include "common/records/report.h"

enum output_kind {
    OUTPUT_MEMORY,       /* an allocation was refused */
    OUTPUT_MEMORY_MAYBE, /* words that are often mere data; memory use must agree */
    OUTPUT_HEAP,         /* a runtime filled a heap whose size it set itself */
    OUTPUT_SLURM_MEMORY, /* Slurm's polling found the job over its memory */
    OUTPUT_GPU_MEMORY,
    OUTPUT_DISK_FULL,
    OUTPUT_NETWORK,
    OUTPUT_ERROR,  /* some other failure, which outweighs the lines before it */
    OUTPUT_IGNORE, /* the aftermath of a failure, or no news at all */
    OUTPUT_KIND_COUNT
};

extern const char *const output_kind_names[OUTPUT_KIND_COUNT];

struct signature {
    enum output_kind kind;
    const char *source;  /* who prints it */
    const char *pattern; /* a POSIX extended regular expression, matched against one line */
    const char *context; /* if not NULL, text that must stand in that line or before it */
    const char *advice;  /* may be NULL */
};

/* For each line, the first that matches counts. Ends with an entry that has no pattern. */
extern const struct signature known_signatures[];

/*
 * Looks through the last lines of some output, the latest first, and sets the report's output_*
 * members. The site's signatures come before ours. Alters the text. False if no line says anything.
 */
bool signatures_scan(char *text, const struct signature *site_signatures, struct report *report);

/* OUTPUT_IGNORE if the report has no such line. */
enum output_kind signatures_kind(const struct report *report);
