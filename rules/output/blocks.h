/*
 * Splits the end of a job's output into blocks: a traceback, a box, a heading with its detail, or a
 * run of complaints. Each line is scored for what it says. Pure.
 */
#pragma once

#include "rules/output/lines.h"
#include "rules/output/signatures.h"

#include <glib.h>

/* How much a line says of a cause. */
enum {
    SCORE_ASIDE = 10,
    SCORE_NOTICE = 25,   /* a launcher's */
    SCORE_FAILURE = 30,  /* only that something has failed */
    SCORE_REPEATED = 34, /* the most for one of many of its shape */
    SCORE_VAGUE = 38,    /* an error that only sums up */
    SCORE_FAULT = 40,    /* what is wrong, in no known form */
    SCORE_LOST_PEER = 53,
    SCORE_ERROR = 55,     /* what is wrong, as an error */
    SCORE_THROWN = 62,    /* as an exception */
    SCORE_KNOWN = 70,     /* in a runtime's own report, or by a signature of its kind */
    SCORE_DECISIVE = 120, /* all that follows it is a consequence */
    SCORE_SETBACK = 15    /* is taken off where the program warns, or says that it goes on */
};

struct scored_line {
    struct line line;
    const struct signature *signature; /* may be NULL */
    int64_t shape;
    guint repeats;        /* the plain lines of that shape before it */
    guint first_of_shape; /* the index of the first of them */
    unsigned words;
    int score;
    bool is_noise; /* a stack frame, a border, or a notice that adds nothing */
    bool is_usual; /* the job's last success printed it too */
    bool is_work;  /* it is one of many of its shape, as a program's progress is */
};

struct block {
    struct scored_line *first, *end, *headline;
    bool is_traceback;
};

struct blocks {
    GArray *lines;
    struct scored_line *first, *end; /* of those lines */
    GArray *blocks;                  /* that have a line with a score */
};

/* usual is a sketch, or NULL. */
struct blocks blocks_split(const char *text, struct matcher *matcher, const int64_t *usual);
void blocks_free(struct blocks *blocks);

enum output_kind line_kind(const struct scored_line *line);
bool opens_traceback(const char *line);

/* Adds the shapes of the lines that could be taken for a cause, if another run of the job failed.
 */
void blocks_sketch(const char *text, int64_t usual[OUTPUT_USUAL_SHAPES]);
