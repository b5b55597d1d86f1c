/* Takes a job's output apart into lines, as their programs wrote them. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LINE_BYTES_MATCHED 1024

struct line {
    char text[LINE_BYTES_MATCHED]; /* without colours, a label, a progress bar or trailing space */
    char rank[24];                 /* "rank 3" or "task 3", from that label; or "" */
};

/* Takes the first line that is not blank. Returns the rest, or NULL if there is no line. */
const char *line_take_first(const char *text, struct line *line);

/* A hash that is the same for lines that differ only in their numbers and paths. */
int64_t line_shape(const char *line);

/* What a line's words say, whichever program wrote it. */
enum words {
    WORDS_FAULT = 1 << 0,  /* what is wrong: "not found" */
    WORDS_ERROR = 1 << 1,  /* only that something is: "failed" */
    WORDS_ASIDE = 1 << 2,  /* that it is not fatal: "warning" */
    WORDS_RESCUE = 1 << 3, /* that the program has a way out: "retrying" */
};

unsigned line_words(const char *line);

/* Python, R and Node raise an error where other programs end in silence, as before "| head". */
bool line_tells_of_closed_pipe(const char *line);

/* Copies it without its indentation. What must go is cut from around the words of a fault. */
void line_shorten(char *to, size_t size, const char *line);
