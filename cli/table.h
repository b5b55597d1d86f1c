/* Columns of text, laid out by libsmartcols. Cells lose their control characters. */
#pragma once

#include "common/cleanup.h"

/* All zeros is an empty table. */
struct table {
    struct libscols_table *rows;
    struct libscols_line *row;
    size_t column; /* of the next cell */
};

/* Starts a row, with the cells that are given. NULL ends them. */
void table_row(struct table *table, ...) __attribute__((sentinel));
void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* Each of these also empties the table. */
void table_print(struct table *table, const char *indent);
/* Cells are parted by |, and a | or \ within one gets a \ before it. */
void table_print_parsable(struct table *table);
