/* The small text files of /proc and of cgroups. */
#pragma once

#include "common/cleanup.h"

#include <stdbool.h>
#include <stdint.h>

struct kernel_file {
    char text[4096];
};

/* Reads FOLDER/NAME. On failure the text is empty. */
bool kernel_file_read(struct kernel_file *file, const char *folder, const char *name);
bool kernel_file_write(const char *folder, const char *name, const char *format, ...)
    PRINTF_LIKE(3);

/* The number after "KEY " or "KEY:" at the start of a line, or UNSET. */
int64_t kernel_file_value(const struct kernel_file *file, const char *key);

/* The number that a file begins with, or UNSET. */
int64_t kernel_file_number(const char *folder, const char *name);

/* For files of any length. The caller closes it. */
FILE *kernel_file_open(const char *folder, const char *name);

/* The next of the numbers in such a file, or UNSET at its end. */
int64_t kernel_file_next_number(FILE *stream);

struct process_folder {
    char path[32];
};
struct process_folder process_folder(pid_t pid);
