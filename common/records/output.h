/* The line of a job's output that says most about its end. The agent writes it. */
#pragma once

#include "common/fields.h"

enum output_kind {
    OUTPUT_IGNORE,       /* the aftermath of a failure, or no news at all */
    OUTPUT_MEMORY,       /* an allocation was refused */
    OUTPUT_MEMORY_MAYBE, /* words that are often mere data; memory use must agree */
    OUTPUT_HEAP,         /* a runtime filled a heap whose size it set itself */
    OUTPUT_SLURM_MEMORY, /* Slurm's polling found the job over its memory */
    OUTPUT_GPU_MEMORY,
    OUTPUT_DISK_FULL,
    OUTPUT_NETWORK,
    OUTPUT_ERROR, /* some other failure, which outweighs the lines before it */
    OUTPUT_KIND_COUNT
};

extern const char *const output_kind_names[OUTPUT_KIND_COUNT];

/* How to recognise such a line. */
struct signature {
    enum output_kind kind;
    const char *source;  /* who prints it */
    const char *pattern; /* a POSIX extended regular expression, matched against one line */
    const char *context; /* if not NULL, text that must stand in that line or before it */
    const char *advice;  /* may be NULL */
};

struct job_output {
    enum output_kind kind;
    char source[48];
    char line[200];
    char advice[200];
    int64_t lines_after;
    int64_t asked_kb;
    char paths[2][1024]; /* of a job that failed: stderr, then stdout if it is another file */
};

extern const struct field output_fields[];
