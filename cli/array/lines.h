/* Text that keeps to 80 columns. */
#pragma once

#include "common/cleanup.h"
#include "common/task_list.h"
#include "common/units.h"

#define SCREEN_WIDTH 80

/* Breaks it at spaces. What is left after that many lines becomes "...". */
void print_wrapped(int indent, int most_lines, const char *format, ...) PRINTF_LIKE(3);

/* "12_7", or "12_[7,31-34]" with as many tasks as fit. The caller frees it. */
char *format_tasks(int64_t array_id, const struct task_list *tasks, size_t width,
                   int64_t *left_out);

/*
 * "  TITLE: 12_[7,31-34]", on two lines if need be. Unless is_whole, a list that is longer than a
 * line is cut short. Returns whether it was.
 */
bool print_tasks(const char *style, const char *title, int64_t array_id,
                 const struct task_list *tasks, bool is_whole);

/* "5.8 core-minutes". */
struct label format_over_time(double unit_s, const char *unit);
