#include "cli/job_names.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

struct job_name job_name_of(int64_t id, int64_t member)
{
    struct job_name name = {id, member};
    TEXT_APPEND(name.text, member == UNSET ? "%" PRId64 : "%" PRId64 "_%" PRId64, id, member);
    return name;
}

static bool parse_member(char *text, struct job_name *name, struct error *error)
{
    size_t length = strlen(text);
    if (strcmp(text, "*") == 0)
        return true;
    if (text[0] != '[')
        return parse_count(text, UINT32_MAX, &name->member, error);
    if (text[length - 1] != ']')
        return false;
    text[length - 1] = '\0';
    if (!task_list_parse(text + 1, &name->tasks, error))
        return false;
    if (name->tasks.task_count == 1) {
        name->member = task_list_range(&name->tasks, 0)->first;
        task_list_free(&name->tasks);
    }
    return true;
}

static bool parse_name(char *text, struct job_name *name, struct error *error)
{
    *name = (struct job_name){.member = UNSET};
    TEXT_COPY(name->text, text);
    /* sbatch --parsable prints ID;CLUSTER, and sacct names a job's steps ID.0 and ID.batch. */
    text[strcspn(text, ";.")] = '\0';
    const char *id = strsep(&text, "_+");
    return (parse_count(id, UINT32_MAX, &name->id, error) &&
            (!text || parse_member(text, name, error))) ||
           FAIL(error, "'%.60s' is not a job; write 4242, 4242_7, 4242_[7,31-34] or 4242+1",
                name->text);
}

/* Up to the first separator that is outside brackets. */
static size_t name_length(const char *text)
{
    size_t length = strcspn(text, SEPARATORS "[");
    if (text[length] == '[')
        length += strcspn(text + length, "]");
    return length + strcspn(text + length, SEPARATORS);
}

bool job_names_add(struct job_names *names, const char *text, struct error *error)
{
    text += strspn(text, SEPARATORS);
    do {
        size_t length = name_length(text);
        if (names->count == JOB_NAMES_MAX)
            return FAIL(error, "name at most %d jobs at once", JOB_NAMES_MAX);
        g_autofree char *word = g_strndup(text, length);
        if (!names->names)
            names->names = g_new(struct job_name, JOB_NAMES_MAX);
        if (!parse_name(word, &names->names[names->count], error))
            return false;
        names->count++;
        text += length + strspn(text + length, SEPARATORS);
    } while (*text);
    return true;
}

void job_names_free(struct job_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        task_list_free(&names->names[i].tasks);
    g_free(names->names);
    *names = (struct job_names){0};
}

bool job_name_has(const struct job_name *name, int64_t member)
{
    if (name->tasks.task_count > 0)
        return task_list_has(&name->tasks, member);
    return name->member == UNSET || name->member == member;
}
