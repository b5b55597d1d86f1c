#include "agent/checkpoint.h"

#include "agent/caller.h"
#include "agent/first_read.h"
#include "agent/listing.h"
#include "agent/output.h"
#include "common/isolate.h"
#include "common/job_state_file.h"
#include "common/text.h"

#include <string.h>

#define LOOK_DEADLINE_MS (5 * SECOND_MS)

struct look {
    const struct listing_request *request;
    struct listing listing;
};

static bool list(void *data, struct error *error)
{
    struct look *look = data;
    return listing_read(look->request, &look->listing, error);
}

/* A hook that waits for us must have time left for the requeue, or for the script's start. */
static int64_t deadline_ms(void)
{
    int64_t left_ms = caller_time_left_ms();
    return left_ms > 0
               ? min64(LOOK_DEADLINE_MS, max64(SECOND_MS, left_ms / 2 / SECOND_MS * SECOND_MS))
               : LOOK_DEADLINE_MS;
}

static bool look_at(struct job *job, const struct listing_request *request, struct listing *listing)
{
    const char *path = request->path;
    struct look look = {request, {UNSET, UNSET, UNSET, UNSET, UNSET, UNSET}};
    struct isolation how = {"the file system", deadline_ms(), &job->call.owner};
    bool has_looked = isolate(how, list, &look, sizeof look, &job->error);
    *listing = look.listing;
    size_t length = strlen(path);
    return has_looked || FAIL(&job->error, "%s%s: %s", length > 100 ? "..." : "",
                              path + (length > 100 ? length - 100 : 0), job->error.text);
}

void checkpoint_begin(struct job *job)
{
    const struct listing *listing = &job->answer.listing;
    if (!look_at(job, &(struct listing_request){job->call.checkpoint, LIST_CONTENTS},
                 &job->answer.listing))
        TEXT_COPY(job->answer.failure, job->error.text);
    else if (listing->files > 0 && listing->files <= FIRST_READ_FILES_MAX)
        first_read_await(job);
}

/* False if any of them could not be looked at: a job is never stopped for that. */
static bool digest_signs(struct job *job, uint64_t *digest)
{
    const struct agent_request *call = &job->call;
    const char *paths[] = {call->watched_file, call->outputs[0].path, call->outputs[1].path};
    bool has_any = false;
    for (size_t i = 0; i < (call->watches_output == 1 ? ARRAY_LENGTH(paths) : 1); i++) {
        struct listing listing;
        if (paths[i][0] &&
            !look_at(job, &(struct listing_request){paths[i], LIST_ANY_WRITE}, &listing))
            return false;
        *digest = *digest * 3 + (paths[i][0] ? (uint64_t)listing.digest : 0);
        has_any |= paths[i][0] != '\0';
    }
    return has_any || FAIL(&job->error, "its output is not a regular file");
}

void checkpoint_follow(struct job *job)
{
    uint64_t digest = 0;
    if (job->call.checkpoint[0])
        look_at(job, &(struct listing_request){job->call.checkpoint, LIST_SAVES},
                &job->answer.listing);
    if (job->call.watches_output != 1 && !job->call.watched_file[0])
        return;
    if (digest_signs(job, &digest)) {
        job->answer.signs_digest = (int64_t)(digest % FIELD_NUMBER_MAX);
        return;
    }
    char line[NOTICE_SIZE] = "";
    TEXT_COPY(job->answer.failure, job->error.text);
    TEXT_APPEND(line,
                "\nretryd: --stall-limit stops nothing for as long as it cannot look at %s.\n",
                text_defang(job->error.text));
    if (job->call.tells_failure == 1)
        job_try(job, output_append(&job->call, line, &job->error));
}

void checkpoint_end(struct job *job)
{
    struct checkpoint *checkpoint = &job->report.checkpoint;
    /* Any later, the next attempt may be writing it. */
    bool is_in_time = job->call.verb == AGENT_CLOSE || job->call.verb == AGENT_TIME_LIMIT;
    if (!checkpoint->path[0] || !is_in_time || job->has_listed_checkpoint)
        return;
    job->has_listed_checkpoint = true;
    checkpoint->was_unread = first_read_is_missing(job->call.job_id) ? 1 : UNSET;
    struct listing_request request = {checkpoint->path, LIST_CONTENTS};
    for (size_t i = 0; i < ARRAY_LENGTH(job->call.outputs); i++)
        if (job->call.outputs[i].path[0])
            request.skips[request.skip_count++] = (struct skipped_file){job->call.outputs[i].inode};
    first_read_add_logs(job->call.job_id, &request);
    /* A job that exits 0, or after its warning, has closed the file since it was last sampled. */
    if (job->report.outcome.exit_code != 0 && job->report.outcome.was_warned != 1 &&
        job->report.usage.being_saved[0])
        request.unfinished = job->report.usage.being_saved;
    bool has_looked = look_at(job, &request, &checkpoint->last);
    TEXT_COPY(checkpoint->failure, has_looked ? "" : job->error.text);
}
