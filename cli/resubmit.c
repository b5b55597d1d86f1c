#include "cli/resubmit.h"

#include "common/script.h"
#include "common/secrets.h"
#include "common/task_list.h"
#include "common/text.h"

#include <glib.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static const char *word_at(const json_t *words, size_t index)
{
    const char *word = json_string_value(json_array_get(words, index));
    return word ? word : "";
}

/* Where the script stands among the words; past their end for --wrap. */
static bool find_script(const struct report *report, const json_t *words, size_t *index,
                        char path[PATH_MAX], struct error *error)
{
    *index = json_array_size(words);
    if (report->submission.script_is_file != 1) {
        for (size_t i = 0; i < json_array_size(words); i++)
            if (text_starts_with(word_at(words, i), "--wr"))
                return true;
        return FAIL(error, "its script came from standard input, and is not stored");
    }
    *index -= (size_t)min64(max64(1, report->submission.script_words), (int64_t)*index);
    const char *script = word_at(words, *index);
    text_append(path, PATH_MAX, "%s/%s", script[0] == '/' ? "" : report->submission.submit_dir,
                script + (script[0] == '/'));
    return access(path, R_OK) == 0 || FAIL(error, "its script %s: %m", path);
}

bool resubmit_has_script(const struct report *report)
{
    return report->submission.script_is_file == 1 ||
           strstr(report->submission.submit_command, "\"--wr");
}

bool resubmit_script_path(const struct report *report, char path[PATH_MAX])
{
    struct error unseen;
    size_t index;
    json_auto_t *words = json_loads(report->submission.submit_command, 0, NULL);
    *path = '\0';
    return report->submission.script_is_file == 1 && json_is_array(words) &&
           find_script(report, words, &index, path, &unseen);
}

json_t *resubmit_array_option(const struct report *report, const char *tasks)
{
    AUTO_TASK_LIST struct task_list list = {0};
    struct error is_ours;
    task_list_parse(tasks, &list, &is_ours);
    AUTO_FREE char *ranges = task_list_format(&list, SIZE_MAX, NULL);
    return report->submission.array_throttle > 0
               ? json_sprintf("--array=%s%%%lld", ranges,
                              (long long)report->submission.array_throttle)
               : json_sprintf("--array=%s", ranges);
}

enum script_state resubmit_script_state(const struct report *report)
{
    const struct submission *then = &report->submission;
    struct submission now;
    struct stat status;
    char path[PATH_MAX];
    if (then->script_is_file != 1)
        return SCRIPT_SAME;
    AUTO_FREE char *text = resubmit_script_path(report, path) ? script_read(path, &now) : NULL;
    if (!text || stat(path, &status) < 0)
        return SCRIPT_UNSEEN;
    /* The history of an earlier release has no digests. */
    if (then->script_digest == UNSET)
        return status.st_mtime * SECOND_MS > report->job.start_ms ? SCRIPT_CHANGED : SCRIPT_SAME;
    if (now.directives_digest != then->directives_digest)
        return SCRIPT_DIRECTIVES_CHANGED;
    return now.script_digest == then->script_digest ? SCRIPT_SAME : SCRIPT_CHANGED;
}

/* Given NAME alone, --export takes the value from the environment, so we never print it. */
static bool restore_exports(char *list, struct error *error)
{
    for (char *mask; (mask = strstr(list, "=" SECRET_MASK));) {
        char *rest = mask + strlen("=" SECRET_MASK);
        char *name = mask;
        if (*rest && *rest != ',')
            return true;
        while (name > list && name[-1] != ',' && name[-1] != '=')
            name--;
        *mask = '\0';
        if (!getenv(name))
            return FAIL(error,
                        "the value of %s is a secret, and is not stored. Export it, and try again",
                        name);
        memmove(mask, rest, strlen(rest) + 1);
    }
    return true;
}

static bool restore_secrets(json_t *words, struct error *error)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        char word[sizeof((struct submission *)NULL)->submit_command];
        TEXT_COPY(word, word_at(words, i));
        bool is_export = text_starts_with(word, "--export=") ||
                         (i > 0 && strcmp(word_at(words, i - 1), "--export") == 0);
        if (is_export && !restore_exports(word, error))
            return false;
        if (strstr(word, SECRET_MASK))
            return FAIL(error, "its command line has a secret, which is not stored: %s", word);
        json_string_set(json_array_get(words, i), word);
    }
    return true;
}

json_t *resubmit_command(const struct report *report, const json_t *added, struct error *error)
{
    json_auto_t *words = json_loads(report->submission.submit_command, 0, NULL);
    size_t script;
    if (!json_is_array(words)) {
        error_set(error,
                  "its command line is not stored (it was over 2000 bytes, or not sbatch's)");
        return NULL;
    }
    char path[PATH_MAX] = "";
    if (!find_script(report, words, &script, path, error) ||
        (report->submission.has_secret == 1 && !restore_secrets(words, error)))
        return NULL;
    json_t *command = json_pack("[s]", "sbatch");
    for (size_t i = 0; i <= json_array_size(words); i++) {
        /* Of two options the later wins, and after the script they would be its arguments. */
        if (i == script)
            json_array_extend(command, (json_t *)added);
        json_array_append(command, json_array_get(words, i));
    }
    return command;
}

bool resubmit_run(const char *folder, const json_t *command, struct error *error)
{
    g_autofree char **argv = g_new0(char *, json_array_size(command) + 1);
    g_autoptr(GError) failure = NULL;
    int status;
    if (chdir(folder) < 0)
        return FAIL(error, "the folder that it was submitted from, %s: %m", folder);
    for (size_t i = 0; i < json_array_size(command); i++)
        argv[i] = (char *)word_at(command, i);
    fflush(stdout);
    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                      &failure))
        return FAIL(error, "%s", failure->message);
    return status == 0 || FAIL(error, "sbatch failed");
}
