#include "common/options/job_path.h"

#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>

/* Slurm's own most. */
#define WIDTH_MAX 10

size_t job_path_add_letter(const char *pattern, const struct path_values *values, char *text,
                           size_t size)
{
    size_t digits = strspn(pattern + 1, "0123456789");
    int width = digits ? (int)min64(WIDTH_MAX, strtol(pattern + 1, NULL, 10)) : 0;
    char letter = pattern[1 + digits];
    int64_t family_id = values->array_job_id == UNSET ? values->job_id : values->array_job_id;
    const struct {
        char letter;
        int64_t number;
        const char *text;
    } rows[] = {
        {'j', values->job_id},  {'A', family_id},       {'a', max64(0, values->array_task_id)},
        {'x', 0, values->name}, {'u', 0, values->user}, {'%', 0, "%"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
        if (rows[i].letter != letter)
            continue;
        if (rows[i].text)
            text_append(text, size, "%s", rows[i].text);
        else
            text_append(text, size, "%0*" PRId64, width, rows[i].number);
        return digits + 2;
    }
    return 0;
}

bool job_path_expand(const char *pattern, const struct path_values *values,
                     char path[JOB_PATH_SIZE], struct error *error)
{
    char text[2 * JOB_PATH_SIZE] = "";
    bool is_in_home = text_starts_with(pattern, "~/");
    const char *base = is_in_home ? values->home : values->folder;
    if (pattern[0] != '/' && base[0] != '/')
        return FAIL(error, "the job's %s folder is not known", is_in_home ? "home" : "working");
    if (pattern[0] != '/')
        TEXT_APPEND(text, "%s/", base);
    for (const char *rest = pattern + (is_in_home ? 2 : 0); *rest; rest++) {
        int plain = (int)strcspn(rest, "%");
        TEXT_APPEND(text, "%.*s", plain, rest);
        rest += plain;
        if (!*rest)
            break;
        size_t length = job_path_add_letter(rest, values, text, sizeof text);
        if (length == 0)
            return FAIL(error,
                        "a path takes %%j, %%A, %%a, %%x and %%u, and %%%% for a percent sign");
        rest += length - 1;
    }
    text_copy(path, JOB_PATH_SIZE, text);
    return strlen(text) < JOB_PATH_SIZE ||
           FAIL(error, "the whole path is longer than %d bytes", JOB_PATH_SIZE - 1);
}

bool job_path_check(const char *pattern, struct error *error)
{
    char path[JOB_PATH_SIZE];
    TEXT_COPY(path, pattern);
    if (!*pattern || strcmp(text_defang(path), pattern) != 0 ||
        pattern[strlen(pattern) - 1] == '\\')
        return FAIL(error, "a path is UTF-8 text with no control characters, and no \\ at its end");
    /* Slurm expands neither in an #SBATCH line, and such a path would never change. */
    if (strpbrk(pattern, "$*"))
        return FAIL(error, "nothing expands a $ or a * here; name the folder, with %%j for the id");
    return job_path_expand(pattern, &(struct path_values){1, UNSET, UNSET, "x", "u", "/", "/"},
                           path, error);
}

bool job_path_names_task(const char *pattern)
{
    char paths[2][JOB_PATH_SIZE] = {"", ""};
    struct error checked_before;
    for (int task = 0; task < 2; task++)
        job_path_expand(pattern, &(struct path_values){task, 1, task, "x", "u", "/", "/"},
                        paths[task], &checked_before);
    return strcmp(paths[0], paths[1]) != 0;
}
