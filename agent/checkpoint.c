#include "agent/checkpoint.h"

#include "agent/call.h"
#include "agent/first_read.h"
#include "agent/output.h"
#include "common/clock.h"
#include "common/isolate.h"
#include "common/text.h"
#include "rules/retry/policy.h"

#include <string.h>

#define LOOK_DEADLINE_MS (5 * SECOND_MS)
#define LOOK_POLL_MS 50
#define LOOKS_PER_STALL_LIMIT 10
#define FIRST_INTERVAL_MS (5 * SECOND_MS)
#define LONGEST_INTERVAL_MS MINUTE_MS
/*
 * A large folder is looked at less often, to keep its file server busy for only this share of the
 * time.
 */
#define LOOKING_SHARE 20

/* What a look in the background is to find. */
struct survey {
    const struct job_files *files;
    struct listing checkpoint;
    int64_t
        signs_digest; /* it changes with anything that --stall-limit watches; UNSET if unknown */
    struct error failure;
};

/* The times are on the steady clock. */
struct checkpoint_watch {
    struct first_read *reads;
    int64_t limit_ms;
    int64_t start_ms;
    int64_t next_ms;
    struct isolated_child child;
    int64_t began_ms; /* the look that is under way */
    int64_t looked_ms;
    int64_t changed_ms;
    int64_t paused_ms;
    int64_t signs_digest;
};

static const struct listing unknown = {UNSET, UNSET, UNSET, UNSET, UNSET, UNSET};

static bool fail_at(const char *path, struct error *error)
{
    size_t length = strlen(path);
    return FAIL(error, "%s%s: %s", length > 100 ? "..." : "",
                path + (length > 100 ? length - 100 : 0), error->text);
}

struct look {
    const struct listing_request *request;
    struct listing listing;
};

static bool list(void *data, struct error *error)
{
    struct look *look = data;
    return listing_read(look->request, &look->listing, error);
}

static bool look_at(struct job *job, const struct listing_request *request, struct listing *listing)
{
    /* A hook that waits for us must have time left for the requeue, or for the script's start. */
    int64_t left_ms = call_time_left_ms(job->call);
    int64_t timeout_ms =
        left_ms > 0 ? min64(LOOK_DEADLINE_MS, max64(SECOND_MS, left_ms / 2 / SECOND_MS * SECOND_MS))
                    : LOOK_DEADLINE_MS;
    struct look look = {request, unknown};
    bool has_looked = isolate((struct isolation){"the file system", timeout_ms, &job->files.owner},
                              list, &look, sizeof look, &job->error);
    *listing = look.listing;
    return has_looked || fail_at(request->path, &job->error);
}

void checkpoint_begin(struct job *job, int64_t still_limit_ms, bool is_first_agent)
{
    struct checkpoint *checkpoint = &job->live.checkpoint;
    if (job->checkpoint || (!job->files.checkpoint[0] && still_limit_ms <= 0))
        return;
    job->checkpoint = g_new0(struct checkpoint_watch, 1);
    job->checkpoint->limit_ms = still_limit_ms;
    job->checkpoint->start_ms = steady_ms();
    if (!job->files.checkpoint[0] || !is_first_agent)
        return;
    TEXT_COPY(checkpoint->path, job->files.checkpoint);
    if (!look_at(job, &(struct listing_request){checkpoint->path, LIST_CONTENTS},
                 &checkpoint->first))
        TEXT_COPY(job->answer.failure, job->error.text);
    else if (checkpoint->first.files > 0 && checkpoint->first.files <= FIRST_READ_FILES_MAX)
        job_try(job, (job->checkpoint->reads = first_read_begin(&job->files, &job->error)));
    job->live.usage.checkpoint_ms = checkpoint->first.changed_ms;
}

/* False if any of them could not be looked at: a job is never stopped for that. */
static bool digest_signs(const struct job_files *files, int64_t *digest, struct error *error)
{
    const char *paths[] = {files->watched_file, files->outputs[0].path, files->outputs[1].path};
    uint64_t sum = 0;
    bool has_any = false;
    for (size_t i = 0; i < (files->watches_output == 1 ? ARRAY_LENGTH(paths) : 1); i++) {
        struct listing listing = {0};
        if (paths[i][0] &&
            !listing_read(&(struct listing_request){paths[i], LIST_ANY_WRITE}, &listing, error))
            return fail_at(paths[i], error);
        sum = sum * 3 + (uint64_t)listing.digest;
        has_any |= paths[i][0] != '\0';
    }
    *digest = has_any ? (int64_t)(sum % FIELD_NUMBER_MAX) : UNSET;
    return has_any || FAIL(error, "its output is not a regular file");
}

static bool take_survey(void *data, struct error *error)
{
    struct survey *survey = data;
    const struct job_files *files = survey->files;
    if (files->checkpoint[0])
        listing_read(&(struct listing_request){files->checkpoint, LIST_SAVES}, &survey->checkpoint,
                     error);
    if (files->watches_output == 1 || files->watched_file[0])
        digest_signs(files, &survey->signs_digest, &survey->failure);
    return true;
}

static void tell_failure(struct job *job, struct error *failure)
{
    char line[NOTICE_SIZE] = "";
    TEXT_APPEND(line,
                "\nretryd: --stall-limit stops nothing for as long as it cannot look at %s.\n",
                text_defang(failure->text));
    if (job->files.tells_failure == 1)
        job_try(job, output_append(&job->files, -1, line, &job->error));
    job->files.tells_failure = 0;
}

static void finish_survey(struct job *job, struct checkpoint_watch *watch)
{
    struct survey survey = {NULL, unknown, UNSET};
    if (!isolate_finish(&watch->child, &survey, &survey.failure))
        fail_at(job->files.watched_file[0] ? job->files.watched_file : job->files.outputs[0].path,
                &survey.failure);
    int64_t now_ms = steady_ms();
    if (survey.checkpoint.digest != UNSET)
        job->live.usage.checkpoint_ms = survey.checkpoint.changed_ms;
    if (survey.signs_digest == UNSET || survey.signs_digest != watch->signs_digest ||
        watch->looked_ms == 0)
        watch->changed_ms = now_ms;
    watch->signs_digest = survey.signs_digest;
    watch->looked_ms = watch->began_ms;
    /* What the job prints as it is being stopped is no progress. */
    if (watch->limit_ms > 0 && job->live.usage.stalled_s <= 0)
        job->live.usage.progress_ms = wall_ms() - (now_ms - watch->changed_ms);
    if (watch->limit_ms > 0 && survey.signs_digest == UNSET)
        tell_failure(job, &survey.failure);

    int64_t interval_ms =
        watch->limit_ms > 0 ? max64(SECOND_MS, watch->limit_ms / LOOKS_PER_STALL_LIMIT)
                            : max64(FIRST_INTERVAL_MS, (now_ms - watch->start_ms) / LOOKING_SHARE);
    /* Allow half a second for the fork, which puts no load on the file server. */
    int64_t cost_ms = now_ms - watch->began_ms - SECOND_MS / 2;
    watch->next_ms =
        now_ms + max64(min64(LONGEST_INTERVAL_MS, interval_ms), cost_ms * LOOKING_SHARE);
}

int64_t checkpoint_tick(struct job *job)
{
    struct checkpoint_watch *watch = job->checkpoint;
    if (!watch || job->phase != PHASE_RUNNING || !job->script || job->live.outcome.end_ms != UNSET)
        return NEVER_MS;
    int64_t reads_ms =
        first_read_follow(watch->reads) ? steady_ms() + FIRST_READ_POLL_MS : NEVER_MS;
    if (watch->child.pid && isolate_is_over(&watch->child))
        finish_survey(job, watch);
    if (!watch->child.pid && steady_ms() >= watch->next_ms) {
        struct survey survey = {&job->files, unknown, UNSET};
        watch->began_ms = steady_ms();
        watch->next_ms =
            watch->began_ms + (job->knows_outputs ? SECOND_MS : (int64_t)2 * LOOK_POLL_MS);
        if (job->knows_outputs)
            job_try(job,
                    isolate_start(
                        (struct isolation){"the file system", LOOK_DEADLINE_MS, &job->files.owner},
                        take_survey, &survey, sizeof survey, &watch->child, &job->error));
    }
    return min64(reads_ms, watch->child.pid ? steady_ms() + LOOK_POLL_MS : watch->next_ms);
}

int64_t checkpoint_still_ms(const struct job *job, bool is_paused)
{
    struct checkpoint_watch *watch = job->checkpoint;
    if (watch && is_paused)
        watch->paused_ms = steady_ms();
    return watch ? watch->looked_ms - max64(watch->paused_ms, watch->changed_ms) : 0;
}

void checkpoint_end(struct job *job)
{
    struct checkpoint *checkpoint = &job->report.checkpoint;
    /* Not in the epilog or a recovery: by then the next attempt may be writing the checkpoint. */
    if (!checkpoint->path[0] || !(job->is_at_close || job->is_at_time_limit) ||
        job->has_listed_checkpoint)
        return;
    job->has_listed_checkpoint = true;
    struct listing_request request = {checkpoint->path, LIST_CONTENTS};
    for (size_t i = 0; i < ARRAY_LENGTH(job->files.outputs); i++)
        if (job->files.outputs[i].path[0])
            request.skips[request.skip_count++] =
                (struct skipped_file){job->files.outputs[i].inode};
    checkpoint->was_unread =
        first_read_end(job->checkpoint ? job->checkpoint->reads : NULL, &request) ? 1 : UNSET;
    /* A job that ends on purpose has closed the file since it was last sampled. */
    if (job->report.usage.being_saved[0] && !policy_ended_on_purpose(&job->report))
        request.unfinished = job->report.usage.being_saved;
    bool has_looked = look_at(job, &request, &checkpoint->last);
    TEXT_COPY(checkpoint->failure, has_looked ? "" : job->error.text);
}
