#include "cli/table.h"

#include "common/text.h"

#include <stdarg.h>

void table_row(struct table *table, ...)
{
    if (!table->rows)
        table->rows = json_array();
    json_array_append_new(table->rows, json_array());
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
    json_t *row = json_array_get(table->rows, json_array_size(table->rows) - 1);
    size_t column = json_array_size(row);
    if (column == TABLE_COLUMNS_MAX)
        return;
    json_array_append_new(row, json_string(text_defang(text)));
    if (text_length(text) > table->widths[column])
        table->widths[column] = text_length(text);
}

static void print_rows(struct table *table, const char *indent,
                       void (*print_cell)(const char *text, int width, bool is_last))
{
    for (size_t i = 0; i < json_array_size(table->rows); i++) {
        const json_t *row = json_array_get(table->rows, i);
        fputs(indent, stdout);
        for (size_t column = 0; column < json_array_size(row); column++)
            print_cell(json_string_value(json_array_get(row, column)), table->widths[column],
                       column + 1 == json_array_size(row));
        putchar('\n');
    }
    json_decref(table->rows);
    *table = (struct table){0};
}

static void print_padded(const char *text, int width, bool is_last)
{
    printf("%s%*s", text, is_last ? 0 : width - text_length(text) + 2, "");
}

static void print_escaped(const char *text, int width, bool is_last)
{
    (void)width;
    for (; *text; text++)
        printf(*text == '|' || *text == '\\' ? "\\%c" : "%c", *text);
    if (!is_last)
        putchar('|');
}

void table_print(struct table *table, const char *indent)
{
    print_rows(table, indent, print_padded);
}

void table_print_parsable(struct table *table)
{
    print_rows(table, "", print_escaped);
}
