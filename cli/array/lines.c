#include "cli/array/lines.h"

#include "cli/style.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define LIST_INDENT 4

/* No character is wider than it has bytes, so a line of that many bytes fits. */
static size_t line_length(const char *text, size_t width)
{
    if (strlen(text) <= width)
        return strlen(text);
    const char *space = memrchr(text, ' ', width + 1);
    if (space && space > text + width / 3)
        return (size_t)(space - text);
    while ((text[width] & 0xc0) == 0x80)
        width--;
    return width;
}

void print_wrapped(int indent, int most_lines, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t width = (size_t)(SCREEN_WIDTH - indent);
    for (const char *rest = text_trim(text_defang(text)); *rest && most_lines > 0; most_lines--) {
        bool is_cut = most_lines == 1 && strlen(rest) > width;
        size_t length = line_length(rest, is_cut ? width - strlen(" ...") : width);
        printf("%*s%.*s%s\n", indent, "", (int)length, rest, is_cut ? " ..." : "");
        rest += length + strspn(rest + length, " ");
    }
}

char *format_tasks(int64_t array_id, const struct task_list *tasks, size_t width, int64_t *left_out)
{
    char *text = NULL;
    size_t frame = (size_t)snprintf(NULL, 0, "%" PRId64 "_[]", array_id);
    AUTO_FREE char *list = task_list_format(tasks, width > frame ? width - frame : 0, left_out);
    bool is_one = tasks->task_count == 1;
    if (!list || asprintf(&text, "%" PRId64 "_%s%s%s", array_id, is_one ? "" : "[", list,
                          is_one ? "" : "]") < 0)
        exit(EXIT_FAILURE);
    return text;
}

bool print_tasks(const char *style, const char *title, int64_t array_id,
                 const struct task_list *tasks, bool is_whole)
{
    char count[32] = "";
    int64_t left_out;
    size_t width = is_whole ? SIZE_MAX : SCREEN_WIDTH - LIST_INDENT;
    AUTO_FREE char *list = format_tasks(array_id, tasks, width, &left_out);
    if (left_out > 0) {
        free(list);
        list = format_tasks(array_id, tasks, width - strlen(" and 1000000 more"), &left_out);
    }
    if (tasks->task_count > 1)
        TEXT_APPEND(count, " (%" PRId64 " tasks)", tasks->task_count);
    printf("  %s%s%s%s:", style, title, *style ? style_plain() : "", count);
    bool fits = strlen("  : ") + strlen(title) + strlen(count) + strlen(list) <= SCREEN_WIDTH;
    if (fits && left_out == 0)
        printf(" %s", list);
    else
        printf("\n%*s%s", LIST_INDENT, "", list);
    if (left_out > 0)
        printf(" and %" PRId64 " more", left_out);
    putchar('\n');
    return left_out > 0;
}

struct label format_over_time(double unit_s, const char *unit)
{
    struct label label = {""};
    int step = (unit_s >= 60) + (unit_s >= 3600);
    double amount = unit_s / (const double[]){1, 60, 3600}[step];
    TEXT_APPEND(label.text, "%.*f %s-%s", amount < 10, amount, unit,
                (const char *[]){"seconds", "minutes", "hours"}[step]);
    return label;
}
