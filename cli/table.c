#include "cli/table.h"

#include "common/text.h"

#include <libsmartcols.h>
#include <locale.h>
#include <stdarg.h>

void table_row(struct table *table, ...)
{
    if (!table->rows)
        table->rows = scols_new_table();
    table->row = scols_table_new_line(table->rows, NULL);
    table->column = 0;
    va_list cells;
    va_start(cells, table);
    for (const char *cell; (cell = va_arg(cells, const char *));)
        table_cell(table, "%s", cell);
    va_end(cells);
}

void table_cell(struct table *table, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (table->column == scols_table_get_ncols(table->rows))
        scols_table_new_column(table->rows, "", 0, 0);
    scols_line_set_data(table->row, table->column++, text_defang(text));
}

static const char *cell_text(const struct table *table, size_t row, size_t column)
{
    const char *text =
        scols_cell_get_data(scols_line_get_cell(scols_table_get_line(table->rows, row), column));
    return text ? text : "";
}

static void empty(struct table *table)
{
    scols_unref_table(table->rows);
    *table = (struct table){0};
}

void table_print(struct table *table, const char *indent)
{
    if (!table->rows)
        return;
    for (size_t row = 0; *indent && row < scols_table_get_nlines(table->rows); row++) {
        char text[4096] = "";
        TEXT_APPEND(text, "%s%s", indent, cell_text(table, row, 0));
        scols_line_set_data(scols_table_get_line(table->rows, row), 0, text);
    }
    /* The history is UTF-8, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    scols_table_enable_noencoding(table->rows, 1);
    scols_table_enable_noheadings(table->rows, 1);
    scols_table_set_termforce(table->rows, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(table->rows, "  ");
    scols_print_table(table->rows);
    empty(table);
}

void table_print_parsable(struct table *table)
{
    size_t columns = table->rows ? scols_table_get_ncols(table->rows) : 0;
    for (size_t row = 0; columns && row < scols_table_get_nlines(table->rows); row++) {
        for (size_t column = 0; column < columns; column++) {
            for (const char *text = cell_text(table, row, column); *text; text++)
                printf(*text == '|' || *text == '\\' ? "\\%c" : "%c", *text);
            putchar(column + 1 < columns ? '|' : '\n');
        }
    }
    empty(table);
}
