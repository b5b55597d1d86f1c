#include "cli/resubmit.h"

#include "common/text.h"

#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

static const char *word_at(const json_t *words, size_t index)
{
    const char *word = json_string_value(json_array_get(words, index));
    return word ? word : "";
}

/* Where the script stands among the words; past their end for --wrap. */
static bool find_script(const struct report *report, const json_t *words, size_t *index,
                        struct error *error)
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
    char path[PATH_MAX] = "";
    TEXT_APPEND(path, "%s/%s", script[0] == '/' ? "" : report->submission.submit_dir,
                script + (script[0] == '/'));
    return access(path, R_OK) == 0 || FAIL(error, "its script %s: %m", path);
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
    if (!find_script(report, words, &script, error))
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
    AUTO_FREE char **argv = calloc(json_array_size(command) + 1, sizeof *argv);
    if (!argv || chdir(folder) < 0)
        return FAIL(error, "the folder that it was submitted from, %s: %m", folder);
    for (size_t i = 0; i < json_array_size(command); i++)
        argv[i] = (char *)word_at(command, i);
    pid_t child;
    fflush(stdout);
    int status = posix_spawnp(&child, "sbatch", NULL, NULL, argv, environ);
    if (status != 0)
        return FAIL(error, "cannot run sbatch: %s", strerror(status));
    return (waitpid(child, &status, 0) == child && status == 0) || FAIL(error, "sbatch failed");
}
