/* Finds the line of a job's output that says why it failed. Pure. */
#pragma once

#include "common/records/output.h"
#include "rules/verdict/lines.h"
#include "rules/verdict/signatures.h"

/* How much a search has found, from the least to the most. */
enum finding {
    FOUND_NOTHING,
    FOUND_LAST_LINES,
    FOUND_WRAPPERS_WORD, /* that something it ran has failed */
    FOUND_LIKELY_LINE,
    FOUND_CAUSE
};

/* What is known of the job besides its output. */
struct cause_clues {
    bool has_several_nodes;
    bool has_killed_step;
    bool ended_at_notice; /* of Slurm's about memory, if there is one */
};

/*
 * Searches the end of some output. The last error counts, unless it is a launcher's, or a
 * consequence of one before it. The site's signatures come before ours. Alters the text.
 */
enum finding cause_find(char *text, const struct signature *site_signatures,
                        struct cause_clues clues, struct job_output *output);

/* The signature of a line that follows that text: one of the site's, or else ours. May be NULL. */
const struct signature *cause_classify(const struct matcher *sites, const struct line *line,
                                       const char *earlier);

/* Searches the beginning for a line of the script that failed, and for a missing working folder. */
void cause_find_in_setup(const char *text, struct job_output *output);

/* Searches the output of a job that succeeded for a program that died. */
bool cause_find_crash(const char *text, struct job_output *output);
