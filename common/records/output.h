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
    OUTPUT_FILE_SYSTEM,  /* the node has lost one */
    OUTPUT_OFFLINE,      /* the node cannot reach that host at all */
    OUTPUT_NORMAL,       /* ordinary output that only sounds like an error */
    OUTPUT_GPU_UNUSABLE, /* commonly the fault of one node, but a program can cause it too */
    /* A line can have one of these beside its kind. */
    OUTPUT_FATAL,        /* a program has died */
    OUTPUT_FATAL_AT_END, /* it has if no more work follows */
    OUTPUT_SETUP,        /* a line of the script has failed, or its environment did not load */
    OUTPUT_KIND_COUNT
};

extern const char *const output_kind_names[OUTPUT_KIND_COUNT];

/* The site's and ours together. */
#define SIGNATURES_MAX 400

bool kind_is_lost_peer(enum output_kind kind);
bool kind_is_of_network(enum output_kind kind);

/* How to recognise such a line. */
struct signature {
    enum output_kind kind;
    char source[48];   /* who prints it */
    char pattern[200]; /* a POSIX extended regular expression, matched against one line */
    char context[48];  /* text that must stand somewhere in the same output */
    char advice[200];
};

#define OUTPUT_DETAILS 3
#define OUTPUT_USUAL_SHAPES 32
#define OUTPUT_LAST_LINES 3
#define OUTPUT_LINE_SIZE 300

struct job_output {
    enum output_kind kind;
    char source[48];
    char line[OUTPUT_LINE_SIZE];
    char advice[200];
    int64_t lines_after; /* that show more work: a trailer's do not count */
    int64_t repeats;     /* of the line, with other numbers and paths */
    int64_t asked_kb;
    int64_t is_own_host; /* 1 if a connection was refused by the job's own node */
    char culprit[48];    /* "rank 3", "rule align" */
    char log[256];       /* the file that all this is from, if it is not the job's own output */
    char likely_line[OUTPUT_LINE_SIZE]; /* one that leads up to that line, or stands in for it */
    char details[OUTPUT_DETAILS][OUTPUT_LINE_SIZE]; /* that follow it in its block */
    char other_line[OUTPUT_LINE_SIZE];              /* of the block that ranks second */
    /* Where no line is known to be the cause. */
    char last_lines[OUTPUT_LAST_LINES][160]; /* the last first */
    char launcher_line[OUTPUT_LINE_SIZE];
    /* From the beginning of the output. */
    char setup_line[OUTPUT_LINE_SIZE];
    char missing_folder[OUTPUT_LINE_SIZE]; /* its path, and the system's error */
    /* Of a job that succeeded. */
    int64_t is_fatal; /* 1 if the line is that of a program that died of a refusal */
    char crash_line[OUTPUT_LINE_SIZE];
    char crash_source[48];
    int64_t usual[OUTPUT_USUAL_SHAPES]; /* hashes of the lines that could be taken for a cause */
    char paths[2][1024]; /* of a job that failed: stderr, then stdout if it is another file */
};

extern const struct field output_fields[];

/* Did so little work follow the line that it can be why the job failed? */
bool output_is_cause(const struct job_output *output);

/* Stands for a text that is known, and is not to be stored or shown. */
#define WITHHELD "(withheld)"

/* Puts that in place of each line that the job wrote. */
void output_withhold_lines(struct job_output *output);
