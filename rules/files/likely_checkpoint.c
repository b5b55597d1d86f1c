#include "rules/files/likely_checkpoint.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>

#define MS_NS 1000000

/* Of the first folder or file in a path that is named as a checkpoint is. */
#define NAMED_SO                                                                            \
    "^.*?(check_?point|ckpt|chkp|restart|resume|snapshot|(?<![a-z])(state|saves?|chk|last|" \
    "latest)(?![a-z])|\\.(cpt|pt|pth|rst)$)[^/]*/?"

/* Tasks of one array share their folder, so a task's own file has its number. */
static bool is_of_this_task(const char *path, const struct job_identity *job)
{
    char pattern[96] = "";
    TEXT_APPEND(pattern, "(?<!\\d)0*(%" PRId64 "|%" PRId64 ")(?!\\d)", job->array_task_id,
                job->job_id);
    return job->array_task_id == UNSET || g_regex_match_simple(pattern, path, G_REGEX_RAW, 0);
}

void likely_checkpoint(GTree *listing, const struct evidence *attempt, char *path, size_t size)
{
    g_autoptr(GPtrArray) files = touched_in_order(listing);
    g_autoptr(GRegex) named_so = g_regex_new(NAMED_SO, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    /* What was last written in the first half of the run is not being kept up. */
    int64_t newest_ms = (attempt->job->start_ms + attempt->outcome->end_ms) / 2;
    *path = '\0';
    for (guint i = 1; i < files->len; i++) {
        const struct touched_file *folder = files->pdata[0];
        const struct touched_file *file = files->pdata[i];
        const char *name = file->path + strlen(folder->path) + 1;
        g_autoptr(GMatchInfo) match = NULL;
        if (file_has(file, FILE_IS_FOLDER) || file->found_written_ns / MS_NS <= newest_ms ||
            file_kind_of(basename(name)) != KIND_PLAIN || g_str_has_suffix(name, ".out") ||
            !is_of_this_task(name, attempt->job) || !g_regex_match(named_so, name, 0, &match))
            continue;
        g_autofree char *found = g_match_info_fetch(match, 0);
        newest_ms = file->found_written_ns / MS_NS;
        text_copy(path, size, is_of_this_task(found, attempt->job) ? found : name);
    }
}
