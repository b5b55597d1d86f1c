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
    OUTPUT_ERROR,   /* some other failure, which outweighs the lines before it */
    OUTPUT_THREAD,  /* one could not be started: for want of memory, or at the limit on processes */
    OUTPUT_MAPPING, /* address space was refused that programs reserve and hardly touch */
    OUTPUT_PROCESS_LIMIT,
    OUTPUT_OPEN_FILES,
    OUTPUT_FILE_SIZE,
    OUTPUT_MISSING_LIBRARY,
    OUTPUT_LICENSE,
    OUTPUT_ILLEGAL_INSTRUCTION,
    OUTPUT_REFUSED,       /* nothing listens on the port */
    OUTPUT_BAD_SCRIPT,    /* Slurm could not execute it */
    OUTPUT_CRASH,         /* a shell or a launcher reports a fatal signal */
    OUTPUT_LAUNCHER,      /* a wrapper says that its child has failed, so the cause lies before */
    OUTPUT_AFTERMATH,     /* an error that is the cause only if there is none before it */
    OUTPUT_CHAIN,         /* the next exception was raised while the one before was handled */
    OUTPUT_WORKER_FAILED, /* and its own error is not shown */
    OUTPUT_GPU_FAULT,     /* of the hardware or its driver */
    OUTPUT_COLLECTIVE_TIMEOUT,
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

#define OUTPUT_LAST_LINES 3
#define OUTPUT_LINE_SIZE 300

struct job_output {
    enum output_kind kind;
    char source[48];
    char line[200];
    char advice[200];
    int64_t lines_after;
    int64_t asked_kb;
    int64_t is_own_host; /* 1 if a connection was refused by the job's own node */
    char culprit[48];    /* "rank 3", "rule align" */
    char log[256];       /* the file that all this is from, if it is not the job's own output */
    /* Where that line is not known to be the cause. */
    char likely_line[OUTPUT_LINE_SIZE];
    char last_lines[OUTPUT_LAST_LINES][160]; /* the last first */
    char launcher_line[OUTPUT_LINE_SIZE];
    /* From the beginning of the output. */
    char setup_line[OUTPUT_LINE_SIZE];
    char missing_folder[OUTPUT_LINE_SIZE]; /* its path, and the system's error */
    /* Of a job that succeeded. */
    int64_t is_fatal; /* 1 if the line is that of a program that died of a refusal */
    char crash_line[OUTPUT_LINE_SIZE];
    char crash_source[48];
    char paths[2][1024]; /* of a job that failed: stderr, then stdout if it is another file */
};

extern const struct field output_fields[];

/* Is the line near enough to the end of the output to be why the job failed? */
bool output_is_cause(const struct job_output *output);

/* Stands for a text that is known, and is not to be stored or shown. */
#define WITHHELD "(withheld)"

/* Puts that in place of each line that the job wrote. */
void output_withhold_lines(struct job_output *output);
