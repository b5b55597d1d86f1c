#include "agent/journal.h"

#include "common/run_folder.h"
#include "rules/files/touched.h"
#include "rules/merge.h"
#include "rules/retry/machine.h"

#include <glob.h>
#include <inttypes.h>

static const char *const phase_names[] = {"", "ending", "ended"};

#define NOTE(member) NUMBER_FIELD(struct progress_notes, member)

static const struct field note_fields[] = {
    WORD_FIELD(struct progress_notes, phase, phase_names),
    NOTE(ended_by_itself),
    NOTE(has_told_user),
    NOTE(is_settled),
    NOTE(has_had_delay),
    NOTE(has_failed_step),
    NOTE(has_unwitnessed_step),
    NOTE(has_undone),
    NOTE(has_snapshot_folder),
    {NULL},
};

void journal_save(struct job *job, enum durability durability)
{
    const struct secrets *secrets = &job->files.secrets;
    if (!journal_claim(job->journal))
        return;
    job->notes.phase = job->phase;
    json_t *request = fields_to_json(job_files_fields, &job->files);
    fields_add_to_json(note_fields, &job->notes, request);
    json_object_del(request, "secrets.values");
    json_object_set_new(request, "secrets.is_incomplete",
                        json_integer(secrets->values[0] || secrets->is_incomplete == 1));
    json_auto_t *object =
        json_pack("{s:o, s:o, s:o}", "report", report_to_json(&job->live), "retry",
                  fields_to_json(retry_stored_fields, &job->stored_retry), "request", request);
    if (job->undo)
        json_object_set_new(object, "undo", touched_to_json(job->undo));
    bool is_saved = journal_file_write(job->journal, object, durability, &job->error);
    job->has_journal |= is_saved;
    if (!job->has_said_journal_fails)
        job->has_said_journal_fails = !job_try(job, is_saved);
}

bool journal_load(struct job *job, struct journal_key key)
{
    int64_t uid = job->files.owner.uid;
    json_auto_t *object = journal_file_read(key);
    if (!object)
        return false;
    const json_t *request = json_object_get(object, "request");
    if (!report_from_json(json_object_get(object, "report"), &job->live, &job->error) ||
        !fields_from_json(job_files_fields, request, &job->files, &job->error) ||
        !fields_from_json(note_fields, request, &job->notes, &job->error) ||
        !fields_from_json(retry_stored_fields, json_object_get(object, "retry"), &job->stored_retry,
                          &job->error)) {
        journal_file_set_aside(key, &job->error);
        report_init(&job->live);
        job->files.owner.uid = uid;
        job->stored_retry = (struct retry){0};
        return job_try(job, false);
    }
    /* Release 78b9f87 stored only retries, and noted no phase. */
    if (key.start_ms == 0)
        job->notes.phase = PHASE_ENDING;
    job->undo = touched_from_json(json_object_get(object, "undo"));
    job->journal = key;
    job->has_journal = true;
    return true;
}

bool journal_load_state_file(struct job *job)
{
    char pattern[64];
    glob_t files = {0};
    struct report stored;
    struct error was_empty;
    snprintf(pattern, sizeof pattern, JOBS_FOLDER "/%" PRId64 ".json", job->id);
    json_auto_t *object = json_load_file(pattern, JSON_DISABLE_EOF_CHECK, NULL);
    if (!report_from_json(object, &stored, &was_empty))
        return false;
    /* Its later steps have had an agent, which knows less of the job, but more of those. */
    if (job->live.job.batch != 1 && job->live.job.sole_step != 1) {
        if (job_ran_here(job)) {
            job->live.role = ROLE_NODE_RECORD;
            merge(&stored, &job->live);
        }
        job->live = stored;
    }
    snprintf(pattern, sizeof pattern, JOBS_FOLDER "/%" PRId64 ".*", job->id);
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    return true;
}

void journal_remove(struct job *job)
{
    if (job->has_journal)
        journal_file_remove(job->journal);
    job->has_journal = false;
    journal_disclaim(job->journal);
}
