#include "common/plugstack.h"

#include "common/text.h"

#include <glob.h>
#include <string.h>

#define FILES_MAX 256

static void add_included(const char *including, char *pattern, conf_locator locate, glob_t *files)
{
    char absolute[PATH_MAX] = "";
    const char *last_slash = strrchr(including, '/');
    bool is_descriptor = locate && text_starts_with(including, "/proc/");
    if (pattern[0] != '/' && last_slash && !is_descriptor)
        TEXT_APPEND(absolute, "%.*s/", (int)(last_slash - including), including);
    TEXT_APPEND(absolute, "%s", is_descriptor ? locate(pattern) : pattern);
    glob(absolute, GLOB_APPEND, NULL, files);
}

static bool search_file(const char *path, conf_locator locate, glob_t *files,
                        struct plugstack_line *found)
{
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (int number = 1; stream && getline(&line, &capacity, stream) >= 0; number++) {
        line[strcspn(line, "#")] = '\0';
        /* Slurm's own separators. A carriage return is not one of them. */
        char *rest;
        const char *keyword = strtok_r(line, " \t\n", &rest);
        char *target = keyword ? strtok_r(NULL, " \t\n", &rest) : NULL;
        if (keyword && strchr(keyword, '=')) {
            found->stray[0] = '\0';
            TEXT_APPEND(found->stray, "%s:%d: '%.100s'", path, number, keyword);
        } else if (target && strcmp(keyword, "include") == 0) {
            add_included(path, target, locate, files);
        } else if (target && strstr(target, PLUGIN_FILE)) {
            found->count++;
            found->is_required = strcmp(keyword, "required") == 0;
            found->place[0] = '\0';
            TEXT_APPEND(found->place, "%s:%d", path, number);
            TEXT_COPY(found->plugin, target);
            TEXT_COPY(found->arguments, rest);
        }
    }
    return stream != NULL;
}

bool plugstack_find(const char *path, conf_locator locate, struct plugstack_line *found,
                    struct error *error)
{
    __attribute__((cleanup(globfree))) glob_t files = {0};
    *found = (struct plugstack_line){0};
    TEXT_COPY(found->place, path);
    if (!search_file(path, locate, &files, found))
        return FAIL(error, "cannot read %s: %m", path);
    /* The list grows as files include others. The bound ends a loop of them. */
    for (size_t i = 0; i < files.gl_pathc && i < FILES_MAX; i++)
        search_file(files.gl_pathv[i], locate, &files, found);
    return true;
}
