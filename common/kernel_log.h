/* The kernel's log, as dmesg shows it, one record at a time. No call here waits. */
#pragma once

#include <stdbool.h>

struct kernel_log_record {
    char text[8192]; /* empty in place of records that were overwritten before we read them */
};

/* A descriptor of the log, at its beginning; or -1. */
int kernel_log_open(void);

/* False at the log's end. */
bool kernel_log_next(int log_fd, struct kernel_log_record *record);
