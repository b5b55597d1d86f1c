#include "plugin/step/job_letters.h"

#include "common/options/retry_on.h"
#include "common/snapshot_folder.h"
#include "common/text.h"
#include "plugin/notice.h"
#include "plugin/variables.h"

#include <inttypes.h>
#include <string.h>

struct job_letters {
    struct path_values values; /* its texts are the members below */
    char name[JOB_NAME_SIZE];
    char user[256];
    char folder[JOB_PATH_SIZE];
    char home[JOB_PATH_SIZE];
};

static void job_letters_read(spank_t spank, const struct launch *launch,
                             struct job_letters *letters)
{
    int64_t task_id = launch_item(spank, S_JOB_ARRAY_TASK_ID);
    *letters = (struct job_letters){
        {launch->job_id, task_id == UNSET ? UNSET : launch_item(spank, S_JOB_ARRAY_ID), task_id,
         letters->name, letters->user, letters->folder, letters->home}};
    launch_read_text(spank, "SLURM_JOB_NAME", letters->name, sizeof letters->name);
    launch_read_text(spank, NOTE_USER, letters->user, sizeof letters->user);
    launch_read_text(spank, "HOME", letters->home, sizeof letters->home);
    launch_read_text(spank, job_env_has(spank, NOTE_WORK_DIR) ? NOTE_WORK_DIR : "SLURM_SUBMIT_DIR",
                     letters->folder, sizeof letters->folder);
}

void job_letters_record_key(spank_t spank, const struct launch *launch, const char *pattern,
                            struct retry_policy *policy)
{
    struct job_letters letters;
    job_letters_read(spank, launch, &letters);
    TEXT_COPY(policy->retry_key, job_key_expand(pattern, &letters.values).text);
    TEXT_COPY(policy->key_pattern, job_key_has_letters(pattern) ? pattern : "");
}

static bool expand(spank_t spank, const struct launch *launch, enum option_id id,
                   const char *pattern, char path[JOB_PATH_SIZE])
{
    struct job_letters letters;
    struct error error;
    job_letters_read(spank, launch, &letters);
    if (job_path_expand(pattern, &letters.values, path, &error))
        return true;
    path[0] = '\0';
    notice("--%s is ignored: %s", option_specs[id].name, error.text);
    return false;
}

static void plan_yields(spank_t spank, const struct launch *launch, const char *text,
                        struct job_files *files)
{
    char patterns[OPTION_VALUE_MAX + 1];
    char path[JOB_PATH_SIZE];
    TEXT_COPY(patterns, text);
    for (char *rest = patterns; rest;) {
        const char *pattern = text_trim(strsep(&rest, RETRY_ON_SEPARATOR));
        if (!expand(spank, launch, OPTION_YIELDS, pattern, path))
            continue;
        if (strlen(files->yields) + strlen(path) + 1 >= sizeof files->yields)
            notice("--yields=%s is ignored: the whole paths are too long together", pattern);
        else
            TEXT_APPEND(files->yields, "%s%s", files->yields[0] ? "\n" : "", path);
        if (launch_item(spank, S_JOB_ARRAY_TASK_ID) != UNSET && !job_path_names_task(pattern))
            files->shares_yields = 1;
    }
}

/* Slurm reuses job ids, so the folder is named for the submission too. */
static void plan_snapshot(spank_t spank, const struct launch *launch, const char *pattern,
                          struct job_files *files)
{
    char parent[JOB_PATH_SIZE];
    TEXT_COPY(parent, files->folder);
    if (!*pattern || expand(spank, launch, OPTION_RETRY_SNAPSHOT, pattern, parent))
        TEXT_APPEND(files->snapshot, "%s/" SNAPSHOT_PREFIX "%" PRId64 "-%" PRIx64, parent,
                    launch->job_id, max64(0, job_env_number(spank, NOTE_SUBMISSION)));
}

void job_letters_plan_files(spank_t spank, const struct launch *launch,
                            const struct request *request, struct job_files *files,
                            struct step_plan *plan)
{
    const struct options *options = &request->job;
    const struct stall_option *stall = &options->stall;
    struct job_letters letters;
    job_letters_read(spank, launch, &letters);
    TEXT_COPY(files->folder, letters.folder);
    if (options->given[OPTION_YIELDS])
        plan_yields(spank, launch, options->text[OPTION_YIELDS], files);
    if (options->given[OPTION_RETRY_FROM] && options_want_retries(options))
        expand(spank, launch, OPTION_RETRY_FROM, options->text[OPTION_RETRY_FROM],
               files->checkpoint);
    if (options->given[OPTION_RETRY_SNAPSHOT] && options_want_retries(options))
        plan_snapshot(spank, launch, options->text[OPTION_RETRY_SNAPSHOT], files);
    if (stall->file[0] &&
        !expand(spank, launch, OPTION_STALL_LIMIT, stall->file, files->watched_file)) {
        plan->still_ms = 0;
        return;
    }
    files->watches_output = stall->output;
    files->tells_failure = !request_is_default(request, OPTION_STALL_LIMIT);
    TEXT_APPEND(plan->still_signs, "%s%s%s", stall->output ? "its output" : "",
                stall->output && stall->file[0] ? " or " : "", stall->file);
}
