#include "cli/check/plugstack.h"

#include "common/text.h"

#include <glob.h>
#include <string.h>

#define FILES_MAX 256

static void add_included(const char *including, const char *pattern, glob_t *files)
{
    char absolute[PATH_MAX] = "";
    const char *last_slash = strrchr(including, '/');
    if (pattern[0] != '/' && last_slash)
        TEXT_APPEND(absolute, "%.*s/", (int)(last_slash - including), including);
    TEXT_APPEND(absolute, "%s", pattern);
    glob(absolute, GLOB_APPEND, NULL, files);
}

static bool search_file(const char *path, glob_t *files, struct plugstack_line *found)
{
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (int number = 1; stream && getline(&line, &capacity, stream) >= 0; number++) {
        line[strcspn(line, "#")] = '\0';
        /* Slurm's own separators. A carriage return is not one of them. */
        char *rest;
        const char *keyword = strtok_r(line, " \t\n", &rest);
        const char *target = keyword ? strtok_r(NULL, " \t\n", &rest) : NULL;
        if (target && strcmp(keyword, "include") == 0) {
            add_included(path, target, files);
        } else if (target && strstr(target, PLUGIN_FILE)) {
            *found = (struct plugstack_line){found->count + 1, "", strcmp(keyword, "required") == 0,
                                             "", ""};
            TEXT_APPEND(found->place, "%s:%d", path, number);
            TEXT_COPY(found->plugin, target);
            TEXT_COPY(found->arguments, rest);
        }
    }
    return stream != NULL;
}

bool plugstack_find(const char *path, struct plugstack_line *found, struct error *error)
{
    __attribute__((cleanup(globfree))) glob_t files = {0};
    found->count = 0;
    if (!search_file(path, &files, found))
        return FAIL(error, "cannot read %s: %m", path);
    /* The list grows as files include others. The bound ends a loop of them. */
    for (size_t i = 0; i < files.gl_pathc && i < FILES_MAX; i++)
        search_file(files.gl_pathv[i], &files, found);
    return true;
}
