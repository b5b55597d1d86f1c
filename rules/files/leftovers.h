/*
 * No script says whether it skips a stage, so a retry is checked afterwards against what the
 * attempts before it left. Pure: the agent looks at the files.
 */
#pragma once

#include "common/reasons.h"
#include "common/records/report.h"
#include "rules/files/touched.h"

/* In a report, each is a line: the letter, a size and a path. Those that tell most come first. */
enum expectation {
    EXPECT_NOTHING_OF_CHANGE = 'c', /* it could not be undone */
    EXPECT_REMADE = 'm',            /* with at least that size */
    EXPECT_RENEWED = 'r',
    EXPECT_NO_NESTED_COPY = 'f',
    EXPECT_NO_GROWTH = 'g',
    EXPECT_NO_COMPLAINT = 'n'
};

struct expected_file {
    enum expectation expectation;
    int64_t bytes;
    char path[SHOWN_PATH_SIZE];
};

/* Sets the lists and the expectations from the files' fates. */
void leftovers_record(GTree *files, struct file_changes *changes);

/* Reads the expectation at *rest, and moves on. False after the last. */
bool leftovers_next(const char **rest, struct expected_file *expected);

/* What a job's failed attempts have left, all together. All zeros is none. */
struct leftovers {
    char expectations[4 * FILE_LIST_SIZE];
    bool has_submitted;
    bool was_blind;
    int64_t first_start_ms;
    int64_t need_mb;   /* the least memory in which one of them has run out */
    int64_t elapsed_s; /* the shortest limit that one has reached, with files left behind */
};

void leftovers_add(struct leftovers *leftovers, const struct report *earlier, enum reason reason);

/* Finds the leftover that a line of the text complains of; of a failure, one of its last. */
bool leftovers_find_complaint(const struct leftovers *leftovers, const char *text, bool has_failed,
                              struct file_changes *changes);

/* For an attempt whose files and output have shown no sign: sets one that needs no look at them. */
void leftovers_judge(const struct leftovers *leftovers, struct report *report);
