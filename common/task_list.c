#include "common/task_list.h"

#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define SPACES " \t\r\n"

struct task_range *task_list_range(const struct task_list *list, size_t index)
{
    return list->ranges && index < list->ranges->len
               ? &g_array_index(list->ranges, struct task_range, index)
               : NULL;
}

void task_list_add(struct task_list *list, int64_t task)
{
    if (!list->ranges)
        list->ranges = g_array_new(FALSE, FALSE, sizeof(struct task_range));
    struct task_range *last = task_list_range(list, (size_t)list->ranges->len - 1);
    if (last && task <= last->last)
        return;
    if (last && task == last->last + 1)
        last->last = task;
    else
        g_array_append_vals(list->ranges, &(struct task_range){task, task}, 1);
    list->task_count++;
}

/* NULL unless a number up to TASK_ID_MAX is next. */
static const char *scan_task(const char *text, int64_t *task)
{
    char *end;
    text += strspn(text, SPACES);
    *task = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && *task <= TASK_ID_MAX ? end + strspn(end, SPACES) : NULL;
}

static const char *mark_range(const char *text, bool *marks, int64_t *largest)
{
    int64_t first;
    int64_t stride = 1;
    text = scan_task(text, &first);
    int64_t last = first;
    if (text && *text == '-')
        text = scan_task(text + 1, &last);
    if (text && *text == ':')
        text = scan_task(text + 1, &stride);
    if (!text || last < first || stride == 0)
        return NULL;
    for (int64_t task = first; task <= last; task += stride)
        marks[task] = true;
    *largest = last > *largest ? last : *largest;
    return text;
}

bool task_list_parse(const char *text, struct task_list *list, struct error *error)
{
    AUTO_FREE bool *marks = calloc(TASK_ID_MAX + 1, sizeof *marks);
    int64_t largest = 0;
    int64_t throttle;
    if (!marks)
        return FAIL(error, "%m");
    const char *rest = mark_range(text, marks, &largest);
    while (rest && *rest == ',')
        rest = mark_range(rest + 1, marks, &largest);
    if (rest && *rest == '%')
        rest = scan_task(rest + 1, &throttle);
    if (!rest || *rest)
        return FAIL(error, "tasks are numbers up to %d or rising ranges, as in 7,31-34",
                    TASK_ID_MAX);
    task_list_free(list);
    for (int64_t task = 0; task <= largest; task++)
        if (marks[task])
            task_list_add(list, task);
    return true;
}

static int compare_task(const void *task, const void *range)
{
    int64_t id = *(const int64_t *)task;
    return (id > ((const struct task_range *)range)->last) -
           (id < ((const struct task_range *)range)->first);
}

bool task_list_has(const struct task_list *list, int64_t task)
{
    return list->ranges && bsearch(&task, list->ranges->data, list->ranges->len,
                                   sizeof(struct task_range), compare_task);
}

char *task_list_format(const struct task_list *list, size_t width, int64_t *left_out)
{
    GString *text = g_string_new("");
    int64_t left = list->task_count;
    const struct task_range *range;
    for (size_t i = 0; (range = task_list_range(list, i)); i++) {
        char piece[48] = "";
        TEXT_APPEND(piece, "%s%" PRId64, i ? "," : "", range->first);
        if (range->last > range->first)
            TEXT_APPEND(piece, "-%" PRId64, range->last);
        if (i > 0 && text->len + strlen(piece) > width)
            break;
        g_string_append(text, piece);
        left -= range->last - range->first + 1;
    }
    if (left_out)
        *left_out = left;
    return g_string_free(text, FALSE);
}

void task_list_free(struct task_list *list)
{
    g_clear_pointer(&list->ranges, g_array_unref);
    *list = (struct task_list){0};
}
